"""Prints the population after some generations, and the seconds that lifelib took to load the file and get there."""

import sys
import time

import lifelib

tree = lifelib.load_rules("b3s23").lifetree(memory=4000, n_layers=1)
started = time.perf_counter()
population = tree.load(sys.argv[1])[int(sys.argv[2])].population
print(population, time.perf_counter() - started)
