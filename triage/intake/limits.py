"""Every limit on input. docs/input.md lists them."""

MB = 1_000_000

MAIL_BYTES = 50 * MB
MAIL_LINES = 1_000_000
MIME_DEPTH = 30
MIME_PARTS = 1_000
MAIL_HEADERS = 1_000
HEADER_CHARS = 32_000  # the rest of a longer header is not read
CONTENT_HEADER_CHARS = 4_000  # of Content-Type and the like
MIME_PARAMETERS = 40  # in one of those
BOUNCE_LINES, BOUNCE_LINE_CHARS = 200, 300  # of a bounce in prose, searched for its recipient
HTML_CHARS = 2_000_000  # not counting embedded pictures
TEXT_CHARS = 500_000  # a longer message is shortened, and waits for a person

RECORD_CHARS = 10_000_000  # one row, one JSON record or one text file
JSON_DEPTH = 50
XLSX_UNPACKED_BYTES = 500 * MB
XLSX_STRINGS_BYTES = 100 * MB  # a workbook's shared strings are held in memory
HEADER_ROWS = 30  # the column names are among this many first rows
ID_CHARS = 200

SETTLE_SECONDS = 0.5  # a file changed this recently is watched for that long
QUIET_SECONDS = 60  # after this, whatever a file ends with is all there will be
