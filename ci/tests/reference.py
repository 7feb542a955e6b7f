"""The embedding workload, written the plain way: one thread, one sample after another."""

import itertools

import numpy as np

F = np.float32
MASK = (1 << 64) - 1
RATE, BETA1, BETA2, EPSILON = F(0.01), F(0.9), F(0.999), F(1e-8)


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def at(key, position):
    return mix(key + (position + 1) * 0x9E3779B97F4A7C15 & MASK)


def signed_unit(bits):
    return F(2 * (bits >> 11) / 2**53 - 1)


def values(key, count, exponent, signed):
    mask = 0x8FFFFFFF if signed else 0x0FFFFFFF
    words = [(at(key, i // 2) >> 32 * (i % 2) & mask) + (exponent << 23) for i in range(count)]
    return np.array(words, np.uint32).view(F)


def initial_row(seed, row, dim, optimizer):
    key = at(at(seed, 1), row)
    parts = [values(at(key, 0), dim, 95, True)]
    if optimizer == "adagrad":
        parts += [values(at(key, 1), 1, 95, False)]
    if optimizer == "adam":
        parts += [values(at(key, 1), dim, 87, True), values(at(key, 2), dim, 95, False)]
    return np.concatenate(parts)


def digest(identity, vector):
    total = sum((int(word) ^ int(word) >> 15) * (at(0, d) | 1) for d, word in enumerate(vector.view(np.uint32)))
    return at(mix(identity & MASK), total & 0xFFFFFFFF)


def apply(optimizer, row, gradient, step):
    dim = len(gradient)
    weights = row[:dim]
    if optimizer == "sgd":
        weights -= RATE * gradient
    elif optimizer == "adagrad":
        lanes = [sum(gradient[lane::16] ** 2, F(0)) for lane in range(16)]
        row[dim] += sum(lanes, F(0)) / F(dim)
        weights -= RATE / (np.sqrt(row[dim]) + EPSILON) * gradient
    else:
        mean, square = row[dim:2 * dim], row[2 * dim:]
        mean[:] = BETA1 * mean + (F(1) - BETA1) * gradient
        square[:] = BETA2 * square + (F(1) - BETA2) * gradient**2
        rate = RATE * F((1 - float(BETA2) ** (step + 1)) ** 0.5 / (1 - float(BETA1) ** (step + 1)))
        weights -= rate * mean / (np.sqrt(square) + EPSILON)


def samples_of(data, trace):
    """Cuts an exported trace into samples."""
    trace = iter(trace)
    for sample in itertools.count():
        bags = [[next(trace) for _ in range(bag)] for bag in data["bag"]]
        assert all(lookup[:2] == [sample // data["batch"], t] for t, bag in enumerate(bags) for lookup in bag)
        yield [[lookup[2] for lookup in bag] for bag in bags]


def train(data, steps, samples):
    """Gives the checksum and the number of updates. A sample has a list of rows for each table."""
    seed, dim, optimizer, ratio = data["seed"], data["dim"], data["optimizer"], data["update_ratio"]
    starts = [sum(data["rows"][:t]) for t in range(len(data["rows"]))]
    table = [initial_row(seed, row, dim, optimizer) for row in range(sum(data["rows"]))]
    direction = np.array([signed_unit(at(at(seed, 3), d)) for d in range(dim)], F)
    checksum = updates = 0
    looked_up = [0] * len(starts)

    for step in range(steps):
        pending = []
        for sample in range(step * data["batch"], (step + 1) * data["batch"]):
            for t, lookups in enumerate(next(samples)):
                rows = [table[starts[t] + row] for row in lookups]
                pooled = sum((row[:dim] for row in rows), np.zeros(dim, F))
                output = sample * len(starts) + t
                checksum += digest(output, pooled)
                gradient = np.clip(pooled - signed_unit(at(at(seed, 2), output)) * direction, F(-1), F(1))
                pending += [(row, gradient) for n, row in enumerate(rows, looked_up[t])
                            if int((n + 1) * ratio) > int(n * ratio)]
                looked_up[t] += len(rows)
        for row, gradient in pending:
            apply(optimizer, row, gradient, step)
        updates += len(pending)
    checksum += sum(digest(~number, row) for number, row in enumerate(table))
    return f"{checksum & MASK:016x}", updates
