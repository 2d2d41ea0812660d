"""The Hub's own client, against a loopback stand-in that answers as its `resolve` URLs do."""

import hashlib

import pytest
from huggingface_hub import constants

from tests.servers.endpoint import Endpoint, Reply
from triage.errors import ServiceError
from triage.understand.cache import damaged_files, kept
from triage.understand.hub import TOKENIZER, WEIGHTS, Hub, Pretrained

FILES = {WEIGHTS: b"weights", TOKENIZER: b"{}"}
MODEL = Pretrained(
    "acme/tiny", "a" * 40, {name: hashlib.sha256(body).hexdigest() for name, body in FILES.items()}
)


def serve(files):
    def answer(request):
        body = files[request.path.rpartition("/")[2]]
        etag = hashlib.sha256(body).hexdigest()
        return Reply(200, body, {"X-Repo-Commit": MODEL.revision, "ETag": f'"{etag}"'})

    return answer


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAGE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server(monkeypatch):
    with Endpoint(serve(FILES)) as endpoint:
        template = endpoint.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield endpoint


def test_a_model_is_downloaded_once_at_its_revision(server):
    said = []
    folder = Hub(said.append).fetch(MODEL)
    assert (folder / WEIGHTS).read_bytes() == b"weights"
    assert all(MODEL.revision in request.path for request in server.requests)
    server.requests.clear()
    assert Hub(said.append).fetch(MODEL) == folder
    assert (server.requests, len(said)) == ([], 1)


def test_a_download_with_the_wrong_checksum_is_not_kept(server):
    server.default = serve(FILES | {WEIGHTS: b"another"})
    with pytest.raises(ServiceError, match="checksum"):
        Hub(print).fetch(MODEL)
    assert Hub(print).local(MODEL) is None


def test_a_failed_download_rests_unless_it_is_insisted_on(server):
    server.script(403)
    for _ in range(2):
        with pytest.raises(ServiceError, match="answered 403"):
            Hub(print).fetch(MODEL)
    assert len(server.requests) == 1
    assert Hub(print).fetch(MODEL, insist=True).is_dir()


def test_a_folder_stands_in_for_the_hub(server, tmp_path):
    hub, folder = Hub(print, str(tmp_path)), tmp_path / "acme" / "tiny"
    with pytest.raises(ServiceError, match=f"needs {WEIGHTS} and {TOKENIZER}"):
        hub.fetch(MODEL)
    folder.mkdir(parents=True)
    for name, body in FILES.items():
        (folder / name).write_bytes(body)
    assert (hub.fetch(MODEL), server.requests) == (folder, [])


def test_a_damaged_runnable_file_is_noticed_and_made_again(tmp_path):
    said, file = [], tmp_path / "cache" / "onnx" / "tiny.onnx"
    assert kept("onnx/tiny.onnx", lambda: b"first", said.append) == b"first"
    assert kept("onnx/tiny.onnx", lambda: b"unused", said.append) == b"first"
    file.write_bytes(b"fir\0\0")
    assert (damaged_files(), said) == ([file], [])
    assert kept("onnx/tiny.onnx", lambda: b"again", said.append) == b"again"
    assert damaged_files() == [] and "damaged" in said[0]
