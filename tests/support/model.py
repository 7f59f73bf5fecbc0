"""A naive model of the random split, written from docs/splitting.md. It needs no chunks, threads or vectors."""

MASK = 2**64 - 1
ROWS, SHUFFLE = 1, 2


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def draw(key, index):
    return mix(key + (index + 1) * 0x9E3779B97F4A7C15 & MASK)


def places(count, seed, purpose):
    return keyed_places(count, draw(mix(seed), purpose))


def keyed_places(count, key):
    if count <= 32:
        order = []
        for row in range(count):
            at = draw(key, row) * (row + 1) >> 64
            order.append(row)
            order[at], order[row] = order[row], order[at]
        return [order.index(row) for row in range(count)]
    low_bits = (count - 1).bit_length() // 2
    bits = [(count - 1).bit_length() - low_bits, low_bits]

    def encipher(number):
        halves = list(divmod(number, 2**low_bits))
        for step in range(8):
            side = step % 2
            mixed = (halves[1 - side] ^ draw(key, step // 2) >> 32 * side) * 0x9E3779B1 % 2**32
            mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B % 2**32
            halves[side] = (halves[side] + (mixed >> 32 - bits[side])) % 2 ** bits[side]
        number = halves[0] << low_bits | halves[1]
        return number if number < count else encipher(number)

    return [encipher(row) for row in range(count)]


def random_split(sizes, seed):
    part_at = [part for part, size in enumerate(sizes) for _ in range(size)]
    place = places(len(part_at), seed, ROWS)
    return [[row for row in range(len(place)) if part_at[place[row]] == part] for part in range(len(sizes))]


def shuffled(parts, seed):
    place = places(sum(map(len, parts)), seed, SHUFFLE)
    return [sorted(rows, key=place.__getitem__) for rows in parts]
