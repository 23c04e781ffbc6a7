"""Puts an error into words, with only those frames that are the program's own."""

import linecache
import os
import traceback

MAX_FRAMES = 6
MAX_MESSAGE_CHARACTERS = 800
MAX_LINE_CHARACTERS = 200
WORKING_FOLDER = os.getcwd()
RUNNER_FOLDER = os.path.dirname(os.path.abspath(__file__))


class Failure(BaseException):
    """Its text is the whole reason. A program's "except Exception" does not catch it."""


def explain(error, program):
    if isinstance(error, Failure):
        return str(error)
    places = [(frame.filename, frame.lineno, frame.name) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SystemExit):
        message = f"The program exited early, with code {error.code or 0}, before its tests had finished."
    elif isinstance(error, SyntaxError) and error.filename and error.lineno:
        message = f"{type(error).__name__}: {error.msg}"
        places.append((error.filename, error.lineno, "<module>"))
    else:
        message = "".join(traceback.format_exception_only(type(error), error)).strip()
    lines = [describe_place(*place, program) for place in reversed(places) if is_own(place[0])]
    return "\n".join([message[:MAX_MESSAGE_CHARACTERS], *list(dict.fromkeys(lines))[:MAX_FRAMES]])


def is_own(file):
    return file.startswith(WORKING_FOLDER + os.sep) and not file.startswith(RUNNER_FOLDER + os.sep)


def describe_place(file, line, function, program):
    where = f"line {line}" if file == program else f"{os.path.relpath(file, WORKING_FOLDER)}, line {line}"
    within = "" if function == "<module>" else f", in {function}"
    return f"  {where}{within}: {linecache.getline(file, line or 0).strip()[:MAX_LINE_CHARACTERS]}"
