import sys

sys.path.insert(0, "/app")
from stats import average

print(*(float(average(numbers)) for numbers in ([2, 4], [7], [1, 2, 3, 4])))
