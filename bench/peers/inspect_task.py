from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate


@task
def sums(rows):
    return Task(dataset=json_dataset(rows, FieldSpec(input="question", target="answer")), solver=generate(), scorer=match(numeric=True))
