"""Runs run.py in a process of its own, and exits with 0 only if that reports that the tests passed.

The report stands between two copies of a random word, so neither an exit code nor a printed text can pass for it.
"""

import os
import re
import subprocess
import sys

KEPT_BYTES = 64 * 1024
SHOWN_CHARACTERS = 600


def read_report(child, word):
    """Gives the report, or None if there is none, and the end of what was printed before it."""
    tail = b""
    while True:
        chunk = os.read(child.stdout.fileno(), KEPT_BYTES)
        tail = tail[-KEPT_BYTES:] + chunk
        parts = [part.decode(errors="replace") for part in tail.split(word)]
        if len(parts) > 2:
            return parts[1], parts[0]
        if not chunk:
            return None, parts[0]


def remove_what_varies(text):
    text = text.replace(os.getcwd() + os.sep, "")
    text = re.sub(r"(?:/tmp|/var/folders/\S+?)/tmp\w{8}", "/tmp/...", text)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


def main():
    word = os.urandom(16).hex().encode()
    child = subprocess.Popen(
        [sys.executable, "-B", "-u", os.path.join(os.path.dirname(__file__), "run.py"), sys.argv[1]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # A set of strings then has the same order in every run.
        env=dict(os.environ, PYTHONHASHSEED="0"),
    )
    child.stdin.write(word)
    child.stdin.close()
    report, printed = read_report(child, word)
    if report == "":
        return 0
    if report is None:
        code = child.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited early, with code {code}"
        report = f"The program {how}, before its tests had finished."
    # After an exit, what was printed is all that tells why.
    if report.startswith("The program exited") and printed.strip():
        report += "\nIt printed:\n" + printed.strip()[-SHOWN_CHARACTERS:]
    sys.stdout.buffer.write(remove_what_varies(report).encode())
    return 1


sys.exit(main())
