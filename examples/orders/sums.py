"""No model: adds up the counts, and holds the sum against the summary's total."""

import json


def judge(request):
    item = request["item"]
    return "clean" if sum(json.loads(item["counts"])) == int(item["total"]) else "defect"
