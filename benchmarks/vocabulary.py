"""Write the Bloom filter of o200k_base's vocabulary that the token estimate reads. Not a benchmark."""

from pathlib import Path

import bpe_openai

from earmark.brief import tokens

VOCABULARY = 199_998
"""Its ordinary tokens; the special ones follow."""


def built() -> bytes:
    encoding = bpe_openai.get_encoding("o200k_base")
    marks = bytearray(tokens.BITS // 8)
    for number in range(VOCABULARY):
        for bit in tokens.bits_of(encoding.decode_single_token_bytes(number)):
            marks[bit % tokens.BITS >> 3] |= 1 << (bit & 7)
    return bytes(marks)


if __name__ == "__main__":
    Path(tokens.FILTER).write_bytes(built())
