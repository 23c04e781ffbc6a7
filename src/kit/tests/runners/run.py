"""Runs a program, and then those of its tests that nothing has called. Reports to watch.py."""

import ast
import builtins
import importlib
import json
import linecache
import os
import random
import re
import sys
import traceback
import types
import unittest

from explain import RUNNER_FOLDER, Failure, explain

PROGRAM = os.path.abspath(sys.argv[1])
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NO_TESTS = "The program has no tests, so nothing can pass. Put tests after the code."

with open(os.path.join(RUNNER_FOLDER, "layout.json")) as file:
    LAYOUT = json.load(file)

module = types.ModuleType("__main__")
# The first lines of those functions of the tests that have been called.
entered = set()
finished_cases = set()


def is_in(part, line):
    first, last = LAYOUT[part]
    return first <= line <= last


def is_of_tests(node):
    return is_in("tests", node.lineno) and is_in("tests", node.end_lineno)


def holds(node, kinds):
    return any(isinstance(each, kinds) for each in ast.walk(node))


def parse_at(source, place):
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def adapt(tree):
    """Changes the tree and not the text, so that every line keeps its number."""
    for node in list(ast.walk(tree)):
        if not isinstance(node, ast.stmt):
            continue
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        if is_in("code", start) and is_in("tests", node.end_lineno) and starts_at_margin(node.end_lineno):
            raise Failure(f"The statement at line {start} is unfinished, and runs on into the tests.")
        if isinstance(node, ast.If) and is_in("code", start):
            hide_main(node.test)
        elif isinstance(node, FUNCTIONS) and is_of_tests(node):
            after_docstring = int(ast.get_docstring(node) is not None)
            node.body.insert(after_docstring, parse_at(f"__entered__({node.lineno})", node))
        elif isinstance(node, ast.Expr) and is_of_tests(node) and is_call_of(node.value, "testmod"):
            call = parse_at("__doctests__()", node).value
            call.args, node.value = [node.value], call
    # A whole function that follows a prompt may bring one of these, which Python takes only at the top.
    tree.body.sort(key=lambda node: not (isinstance(node, ast.ImportFrom) and node.module == "__future__"))


def starts_at_margin(last):
    """Whether the tests begin with a statement of their own, and so cannot continue one of the code."""
    lines = (linecache.getline(PROGRAM, line) for line in range(LAYOUT["tests"][0], last + 1))
    return re.match(r"[\w@]", next((line for line in lines if line.strip()[:1] not in ("", "#")), "")) is not None


def hide_main(condition):
    """The code under test is treated as if it were imported."""
    for node in ast.walk(condition):
        if isinstance(node, ast.Name) and node.id == "__name__":
            node.id = "__imported__"


def is_call_of(node, name):
    return isinstance(node, ast.Call) and name in (getattr(node.func, "attr", None), getattr(node.func, "id", None))


def is_unittest_main(node):
    return is_call_of(node, "main") and getattr(getattr(node.func, "value", None), "id", None) == "unittest"


def require_doctests(result):
    if result.failed or not result.attempted:
        raise AssertionError(f"{result.failed} of {result.attempted} doctests failed" if result.failed else NO_TESTS)


class Results(unittest.TestResult):
    """Keeps the first error itself, where TestResult keeps only its text."""

    first = None

    def note(self, error):
        self.first = self.first or explain(error, PROGRAM)
        self.stop()

    def addError(self, test, error):
        self.note(error[1])

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.note(error[1])

    def addUnexpectedSuccess(self, test):
        self.note(Failure(f"{test.id()} was expected to fail, but passed."))

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        error = sys.exc_info()[1]
        if error and any(is_in("code", line) for line in list_program_lines(error)):
            self.note(error)


def list_program_lines(error):
    return [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == PROGRAM]


def run_cases(classes):
    fresh = [
        each
        for each in dict.fromkeys(each for each in classes if isinstance(each, type))
        if issubclass(each, unittest.TestCase) and each not in finished_cases
    ]
    finished_cases.update(fresh)
    results = Results()
    unittest.TestSuite(map(unittest.defaultTestLoader.loadTestsFromTestCase, fresh)).run(results)
    if results.first:
        raise Failure(results.first)
    return results


class Tests:
    def __init__(self, tree):
        self.tree = tree
        self.statements = [node for node in tree.body if is_of_tests(node)]
        self.passed_cases = 0
        # A test may be defined under an "if", as under that for __main__.
        nested = [each for node in self.statements if isinstance(node, ast.If) for each in node.body]
        self.definitions = [node for node in self.statements + nested if isinstance(node, (*FUNCTIONS, ast.ClassDef))]

    def run_unittests(self, module="__main__", *_, **__):
        """Stands in for unittest.main, which would exit, and would run the code's own tests too."""
        source = importlib.import_module(module) if isinstance(module, str) else module
        own = self.list_classes() if source in (None, sys.modules["__main__"]) else list(vars(source).values())
        self.result = run_cases(own)
        self.passed_cases += self.result.testsRun - len(self.result.skipped)
        return self

    def list_classes(self):
        """Those that the tests define, or import from another file."""
        of_code = {node.name for node in ast.walk(self.tree) if isinstance(node, ast.ClassDef) and not is_of_tests(node)}
        foreign = of_code - {node.name for node in self.definitions}
        found = [each for name, each in vars(module).items() if isinstance(each, type) and name not in foreign]
        return [each for each in found if not each.__module__.startswith("unittest")]

    def is_own_end(self, error):
        """Whether this is an exit with success that the tests spell out, in their last statement."""
        lines = list_program_lines(error)
        raiser = traceback.extract_tb(error.__traceback__)[-1].filename
        return (
            LAYOUT["trustsTests"]
            and (error.code in (None, 0) or error.code is self)
            and all(is_in("tests", line) for line in lines)
            and lines[0] >= self.tree.body[-1].lineno
            and (raiser == PROGRAM or "_sitebuiltins" in raiser)
            and re.search(r"\b(exit|quit|SystemExit)\b", linecache.getline(PROGRAM, lines[-1]))
        )

    def run_uncalled(self):
        self.run_unittests()
        for node in self.definitions:
            value = vars(module).get(node.name)
            if isinstance(node, FUNCTIONS):
                if node.name == "check" or node.name.startswith("test") or self.is_test_by_place(node):
                    self.call(node, value, count_parameters(node))
            elif node.name.startswith("Test") and isinstance(value, type) and not issubclass(value, unittest.TestCase):
                self.call_methods(node, value)

    def is_test_by_place(self, node):
        """Whatever its name, a function with an assert is a test if it comes last, or nothing else has one."""
        asserting = [each for each in self.statements if holds(each, ast.Assert)]
        return node in asserting and (node is self.statements[-1] or (len(asserting) == 1 and not entered))

    def call_methods(self, node, test_class):
        for method in node.body:
            if isinstance(method, FUNCTIONS) and method.name.startswith("test") and method.lineno not in entered:
                instance = test_class()
                setup = getattr(instance, "setup_method", None)
                if setup:
                    setup(*[method.name][: setup.__code__.co_argcount - 1])
                self.call(method, getattr(instance, method.name), max(0, count_parameters(method) - 1))

    def call(self, node, function, parameters):
        if node.lineno in entered:
            return
        candidate = self.find_candidate() if node.name == "check" and parameters == 1 else None
        if candidate or parameters == 0:
            result = function(*[candidate][:parameters])
            if isinstance(result, types.CoroutineType):
                result = importlib.import_module("asyncio").run(result)
            if result is False:
                raise Failure(f"The test {node.name} returned False.")
        if node.lineno not in entered:
            raise Failure(f"The tests define {node.name}, but nothing calls it. Add a line that does: {node.name}(...)")

    def find_candidate(self):
        names = {node.name for node in self.tree.body if isinstance(node, FUNCTIONS) and node.name != "check"}
        if LAYOUT["code"] != [0, 0]:
            names -= {node.name for node in self.definitions}
        name = LAYOUT["entryPoint"] or (names.pop() if len(names) == 1 else None)
        if name and name not in vars(module):
            raise Failure(f"NameError: name '{name}' is not defined")
        return vars(module).get(name)

    def have_run(self):
        passive = (*FUNCTIONS, ast.ClassDef, ast.Assign, ast.AnnAssign)
        acting = [node for node in self.statements if not isinstance(node, passive)]
        if finished_cases and not self.passed_cases:
            return any(holds(node, ast.Assert) for node in acting)
        checks = [each for node in acting for each in ast.walk(node) if not is_unittest_main(each)]
        return entered or self.passed_cases or any(isinstance(each, (ast.Assert, ast.Call, ast.Raise)) for each in checks)


def count_parameters(node):
    return len(node.args.posonlyargs) + len(node.args.args) - len(node.args.defaults)


def run_program():
    with open(PROGRAM, encoding="utf-8") as file:
        tree = ast.parse(file.read(), PROGRAM)
    adapt(tree)
    tests = Tests(tree)
    unittest.main = tests.run_unittests
    vars(builtins).update(__entered__=entered.add, __doctests__=require_doctests, __imported__="solution")
    module.__file__ = PROGRAM
    sys.modules["__main__"], sys.argv, sys.path[0] = module, [PROGRAM], os.getcwd()
    del sys.modules["explain"]
    random.seed(0)
    try:
        exec(compile(tree, PROGRAM, "exec"), vars(module))
    except SystemExit as error:
        if not tests.is_own_end(error):
            raise
    tests.run_uncalled()
    if not tests.have_run():
        raise Failure(NO_TESTS)


def main():
    word = sys.stdin.buffer.read()
    # The program may close its output, or replace these functions.
    channel, write, leave, find_id, own_id = os.dup(1), os.write, os._exit, os.getpid, os.getpid()
    try:
        run_program()
        reason = ""
    except BaseException as error:
        reason = explain(error, PROGRAM)
    if find_id() == own_id:
        write(channel, word + reason.encode(errors="replace") + word)
    # Neither a thread nor a handler of atexit has any say now.
    leave(0)


main()
