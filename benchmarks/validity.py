"""Do many records pass the generator's own checks in every locale, with no two alike?"""

import argparse
from hashlib import sha256

from generator.options import GeneratorOptions
from generator.records import Generator
from generator.values.locales import LOCALES
from sandbox import InputError


def faults(n: int, options: GeneratorOptions) -> int:
    generator, seen, failed = Generator(options), set[bytes](), 0
    for index in range(n):
        try:
            run = generator.record(index).trajectory
        except InputError as error:
            failed += 1
            print(error, flush=True)
        else:
            seen.add(sha256(repr((run.task, run.steps)).encode()).digest())
    print(f"{options.locale}: {n - failed:,} of {n:,} pass, and {len(seen):,} are different", flush=True)
    return n - len(seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--locale", action="append", choices=LOCALES)
    options = parser.parse_args()
    found = [
        faults(options.n, GeneratorOptions(options.seed, locale=each)) for each in options.locale or LOCALES
    ]
    raise SystemExit(any(found))


if __name__ == "__main__":
    main()
