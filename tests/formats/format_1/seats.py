def sums(request):
    return "defect" if request["item"]["text"].startswith("sums") else "clean"


def weak(request):
    return "from limit import over\n\ndef test_far():\n    assert over(99)\n"


def strong(request):
    return "from limit import over\n\ndef test_edge():\n    assert not over(10)\n"
