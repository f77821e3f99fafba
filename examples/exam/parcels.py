def is_heavy(kg):
    return kg > 20


def is_free(total):
    return total >= 50


def fee(kg):
    return 4 + kg * 2


def days(express):
    return 1 if express else 5


def discount(count):
    return 10 if count >= 3 else 0


def fits(length):
    return 0 < length <= 100
