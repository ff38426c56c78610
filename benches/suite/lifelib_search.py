"""Prints how many gliders or soups lifelib's Python API gets through in a second, and the sum of their populations."""

import sys
import time

import lifelib

tree = lifelib.load_rules("b3s23").lifetree(memory=1000, n_layers=1)
job, count = sys.argv[1], int(sys.argv[2])
if job == "gliders":
    glider = tree.pattern("bo$2bo$3o!")
    others = [glider[n % 4]("flip_x") for n in range(4)]
    started = time.perf_counter()
    total = sum((glider + others[n % 4](n // 4 % 500 - 250, n // 2000 + 6))[256].population for n in range(count))
else:
    with open("soups.txt") as file:
        soups = file.read().split()[:count]
    started = time.perf_counter()
    total = sum(tree.pattern(soup)[1000].population for soup in soups)
print(count / (time.perf_counter() - started), total)
