from headrace.bloblang.analysis import Analysis


def combined(analyses):
    total = Analysis()
    for a in analyses:
        for name in Analysis.__struct_fields__:
            setattr(total, name, getattr(total, name) | getattr(a, name))
    return total
