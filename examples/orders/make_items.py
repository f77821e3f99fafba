"""Writes orders with a one-line summary each. A defect is planted, so every label is true.

python make_items.py > items.csv
"""

import csv
import json
import random
import sys

GOODS = ["chairs", "lamps", "desks", "rugs", "mirrors", "clocks", "shelves", "stools"]
COLOURS = ["red", "blue", "green", "white", "black", "grey"]
CITIES = ["Oslo", "Lima", "Cairo", "Dublin", "Osaka", "Porto", "Denver", "Perth"]
MIX = [None] * 120 + ["wrong_total"] * 60 + ["wrong_city"] * 60


def make_item(number, defect, chance):
    goods, city = chance.choice(GOODS), chance.sample(CITIES, 2)
    colours = chance.sample(COLOURS, 2)
    counts = [chance.randint(2, 9), chance.randint(2, 9)]
    total = sum(counts) + (chance.choice([-2, -1, 1, 2]) if defect == "wrong_total" else 0)
    parts = f"{counts[0]} {colours[0]} and {counts[1]} {colours[1]}"
    bought = chance.choice(
        [f"{sum(counts)} {goods}: {parts}", f"{parts} {goods}, so {sum(counts)} {goods} in all"]
    )
    route = chance.choice(
        [
            f"They go from {city[1]} to {city[0]}.",
            f"They go to {city[0]}, not to {city[1]}.",
            f"They go to {city[0]}, and the bill goes to {city[1]}.",
            f"They were meant for {city[1]}, but now go to {city[0]}.",
        ]
    )
    return {
        "item": f"order-{number:03}",
        "truth": "defect" if defect else "clean",
        "class": defect or "",
        "order": f"The order is for {bought}. {route}",
        "summary": f"{total} {goods} go to {city[defect == 'wrong_city']}.",
        "counts": json.dumps(counts),
        "total": total,
    }


def main(seed=1):
    chance = random.Random(seed)
    defects = chance.sample(MIX, len(MIX))
    items = [make_item(number, defect, chance) for number, defect in enumerate(defects, 1)]
    writer = csv.DictWriter(sys.stdout, items[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(items)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
