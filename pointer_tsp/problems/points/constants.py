"""How the candidate edges of points are found. Stored weights depend on all of these."""

GRID = 2**24  # coordinates are whole numbers up to this, so that equal distances compare equal
CURVES = 3  # Z-order curves, each shifted by a third of the grid against the one before
WINDOW = 32  # an end's neighbours are sought among so many on either side of it, on each curve
NEAREST = 6  # an end points at so many nearest ends
QUADRANTS = 4  # and at the nearest in each quadrant
POINTERS = NEAREST + QUADRANTS + 1  # the last is the next end on the first curve

NEARER = 0.999  # in an edge's rank, a neighbour is nearer below this share of the edge's length
LEAST_LENGTH = 0.05  # in spacings: added to a length, so that its logarithm is finite

# Shifts and masks that spread a number's bits apart, so that those of x and y can alternate.
SPREAD = tuple((bits, 2**64 // (2**bits + 1)) for bits in (16, 8, 4, 2, 1))
