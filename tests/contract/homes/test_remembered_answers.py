KIM, LEE = "kim@example.com", "lee@example.com"
QUESTION = "Do you offer gift wrapping?"
ANSWER = "Yes, we wrap any item for $3."


def test_an_answer_is_remembered_edited_and_forgotten(home):
    home.orders({"order_id": "A-1001"})
    for number, text in enumerate(["Do you sell kayaks?", QUESTION, "Is gift wrapping available?"]):
        assert home.ask(text, [LEE, KIM, "jo@example.com"][number], f"t{number}")["reply"] is None
    assert [gap["tickets"] for gap in home.rows("gaps")] == [["t2", "t1"], ["t0"]]

    typed = f"Hi Kim,\n\n{ANSWER} Order A-1001 leaves today.\n\nBest,\nSam"
    for _ in range(2):
        assert ANSWER in home("resume", "t1", "--reply", typed, "--remember").err
    kept = home.one("answers")
    assert (kept["question"], kept["answer"]) == (QUESTION, ANSWER)
    assert [gap["question"] for gap in home.rows("gaps")] == ["Do you sell kayaks?"]

    home("import", "articles", home.write("help/hours.md", "# Hours\n\nWe open at 9 am.").parent)
    home("answers", "edit", kept["id"], "--answer", "Yes, we wrap any item for $4.")
    ticket = home.ask("Do you do gift wrapping?", "new@example.com")
    assert (ticket["status"], ticket["sources"]) == ("resolved", [f"answer-{kept['id']}"])
    assert "$4" in ticket["reply"] and "help centre" not in ticket["reply"]

    home("forget", KIM, "--yes")
    assert home.rows("answers") == []
    assert [gap["tickets"] for gap in home.rows("gaps")] == [["t2"], ["t0"]]
