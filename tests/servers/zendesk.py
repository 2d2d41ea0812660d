"""A fake of Zendesk's ticket and Help Center APIs, after its public documentation.

Its clock moves a second with each change, and all changes are older than the export's last minute.
"""

import copy
import itertools
import threading
import time
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from tests.servers.endpoint import Endpoint, Reply
from tests.servers.programs import section

SECRET = "s3cret-of-the-client"
OWNER, AGENT = 1, 2  # the admin who made the OAuth client, and a colleague


def error(status, description):
    return Reply(status, {"error": "Error", "description": description})


class FakeZendesk(Endpoint):
    def __init__(self):
        super().__init__(self._route)
        self.env = {"TRIAGE_ZENDESK_SECRET": SECRET}
        self.users = {
            OWNER: {"id": OWNER, "name": "Lead", "email": "lead@shop.example", "role": "admin"},
            AGENT: {"id": AGENT, "name": "Sam", "email": "sam@shop.example", "role": "agent"},
        }
        self.tickets, self.comments, self.articles = {}, {}, []
        self.tokens = set()
        self.page_size = 2
        self.broken = {}  # the reply for a path
        self.before_put = deque()  # each is called before an update, and may return "drop"
        self.needs_fields_to_solve = False
        self._clock = itertools.count(int(time.time()) - 3600)
        self._ids = itertools.count(100)
        self._changed = {}
        self._lock = threading.RLock()

    @property
    def toml(self):
        return section("zendesk", {"url": self.url, "client_id": "triage"})

    def user(self, email):
        known = (user["id"] for user in self.users.values() if user["email"] == email)
        id = next(known, None) or next(self._ids)
        self.users.setdefault(id, {"id": id, "name": "Kim", "email": email, "role": "end-user"})
        return id

    def open(self, text, email="kim@example.com", **fields):
        id = len(self.tickets) + 1
        usual = {"subject": "Hello", "status": "new", "tags": ["vip"], "email_cc_ids": []}
        self.tickets[id] = {"id": id, "requester_id": self.user(email), **usual, **fields}
        self.comments[id] = []
        self.comment(id, text)
        self.change(id, **fields)
        return id

    def comment(self, id, text, author=None, public=True, via="web"):
        """By default the requester's, which reopens the ticket."""
        self.change(id, **({} if author else {"status": "open"}))
        self.comments[id].append({
            "id": next(self._ids), "author_id": author or self.tickets[id]["requester_id"],
            "public": public, "body": text, "via": {"channel": via}, "attachments": [],
            "created_at": self.tickets[id]["updated_at"],
        })  # fmt: skip

    def change(self, id, **fields):
        self._changed[id] = next(self._clock)
        stamp = datetime.fromtimestamp(self._changed[id], UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.tickets[id].update(fields, updated_at=stamp)

    def posted(self, id, public=True):
        ours = [one for one in self.comments[id] if one["via"]["channel"] == "api"]
        return [one["body"] for one in ours if one["public"] == public]

    def add_article(self, title, body, **fields):
        url = f"https://help.example.com/hc/en-us/articles/{next(self._ids)}-{title.split()[0]}"
        usual = {"draft": False, "user_segment_id": None, "locale": "en-us", "html_url": url}
        self.articles.append({"title": title, "body": body, **usual, **fields})

    def _route(self, request):
        url = urlsplit(request.path)
        path, query = url.path.removeprefix("/api/v2/"), dict(parse_qsl(url.query))
        if path == "/oauth/tokens":
            return self._sign_in(dict(parse_qsl(request.body.decode())))
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return Reply(401, {"error": "invalid_token"})
        with self._lock:
            return self.broken.get(path) or copy.deepcopy(self._api(request, path, query))

    def _sign_in(self, form):
        expected = {"grant_type": "client_credentials", "client_id": "triage"}
        if (
            not (expected | {"client_secret": SECRET}).items() <= form.items()
            or "scope" not in form
        ):
            return Reply(401, {"error": "invalid_client"})
        self.tokens.add(token := f"s3cret-token-{next(self._ids)}")
        return Reply(200, {"access_token": token, "token_type": "bearer", "expires_in": 1800})

    def _api(self, request, path, query):
        match request.method, path.split("/"):
            case "GET", ["users", "me"]:
                return Reply(200, {"user": self.users[OWNER]})
            case "GET", ["incremental", "tickets", "cursor"]:
                return self._export(query)
            case "GET", ["help_center", *locale, "articles"]:
                found = [one for one in self.articles if [one["locale"]] == (locale or ["en-us"])]
                return Reply(200, self._page("articles", found, query))
            case _, ["tickets", id, *_] if self.tickets[int(id)]["status"] == "deleted":
                return error(404, "Not found")
            case "GET", ["tickets", id]:
                ticket = self.tickets[int(id)]
                return Reply(200, {"ticket": ticket} | self._sideload([ticket], query))
            case "GET", ["tickets", id, "comments"]:
                page = self._page("comments", self.comments[int(id)], query)
                return Reply(200, page | self._sideload(page["comments"], query))
            case "PUT", ["tickets", id]:
                fault = self.before_put.popleft()() if self.before_put else None
                return replace(self._update(int(id), request.json["ticket"]), drop=fault == "drop")
        return error(404, "Not found")

    def _sideload(self, records, query):
        ids = {one.get("author_id") or one["requester_id"] for one in records}
        return {"users": [self.users[id] for id in ids]} if query.get("include") == "users" else {}

    def _page(self, name, records, query):
        start = int(query.get("page[after]", 0))
        end = start + min(int(query["page[size]"]), self.page_size)
        meta = {"has_more": end < len(records), "after_cursor": str(end)}
        return {name: records[start:end], "meta": meta}

    def _export(self, query):
        if self.users[OWNER]["role"] != "admin":
            return error(403, "You do not have access to this page.")
        if int(query.get("start_time", 0)) > time.time() - 60:
            return error(422, "Too recent start_time.")
        start = int(query.get("cursor") or query["start_time"])
        ids = sorted((id for id, at in self._changed.items() if at > start), key=self._changed.get)
        page = [self.tickets[id] for id in ids[: self.page_size]]
        cursor = str(self._changed[page[-1]["id"]]) if page else None
        paging = {"after_cursor": cursor, "end_of_stream": len(ids) <= self.page_size}
        return Reply(200, {"tickets": page, **paging, **self._sideload(page, query)})

    def _update(self, id, change):
        ticket, comment = self.tickets[id], change["comment"]
        if change.keys() - {"comment", "status", "tags", "safe_update", "updated_stamp"}:
            return error(400, "Unknown attribute")
        if change.get("safe_update") and change["updated_stamp"] != ticket["updated_at"]:
            return error(409, "Safe Update prevented the update due to outdated ticket data.")
        lacks_fields = change.get("status") == "solved" and self.needs_fields_to_solve
        if ticket["status"] == "closed" or lacks_fields:
            return error(422, "Record validation errors")
        body = comment["body"].replace("{{ticket.comments}}", str(self.comments[id]))
        self.comment(id, f"{body}\n\nLead, Support", OWNER, comment["public"], "api")
        self.change(id, **{name: change[name] for name in ("status", "tags") if name in change})
        return Reply(200, {"ticket": ticket})
