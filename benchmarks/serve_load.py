"""`arcvec serve` under many clients on loopback: right replies, memory, throughput beside the library's, and latency.

python benchmarks/serve_load.py wikipedia-00.txt.xz [MODEL] [SECONDS]

The clients share the machine with the server. A page is about 500 words.
"""

import asyncio
import subprocess
import sys
import time
from itertools import cycle, islice

import aiohttp
import numpy as np
import psutil
from common import ARCVEC, machine

import arcvec
from arcvec.formats.decoding import read_lines

CLIENTS, PAGE_WORDS, PAGES = 32, 500, 300
corpus, model, seconds = sys.argv[1], [*sys.argv[2:], "en"][0], float([*sys.argv[3:], 60][0])


async def load(url, server, texts, expected, clients, duration):
    """Each request's seconds, the words a second, the wrong or lost replies, and the server's memory as it goes."""
    order, latencies, words, faults, memory = cycle(range(len(texts))), [], [], [], []
    started = time.perf_counter()

    async def client(session):
        while (sent := time.perf_counter()) < started + duration:
            number = next(order)
            form = {"data": texts[number], "tokenizer": "", "tagger": "", "parser": ""}
            async with session.post(f"{url}process", data=form) as reply:
                is_right = reply.status == 200 and (await reply.json())["result"] == expected[number]
            latencies.append(time.perf_counter() - sent)
            (words if is_right else faults).append(len(texts[number].split()))

    async def watch():
        for _ in range(4):
            await asyncio.sleep(duration / 4)
            memory.append(round(server.memory_info().rss / 1e6))

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(watch(), *(client(session) for _ in range(clients)))
    return np.array(latencies), sum(words) / (time.perf_counter() - started), len(faults), memory


pages = [""]
for _, line in islice(read_lines(corpus), 100_000):
    pages[-1] += f"{line}\n\n"
    pages += [""] * (len(pages[-1].split()) >= PAGE_WORDS)
nlp, pages = arcvec.load(model), pages[:PAGES]
sentences = [sentence.text for doc in nlp.pipe(pages[:20]) for sentence in doc.sentences]
replies = {name: [doc.to_conllu() for doc in nlp.pipe(texts)] for name, texts in (("pages", pages), ("one", sentences))}
begun = time.perf_counter()
for document in nlp.pipe(pages):
    document.to_conllu()
library = sum(len(page.split()) for page in pages) / (time.perf_counter() - begun)
print(f"{machine()}\n{model}: the library gives {library:,.0f} words/s on all cores", flush=True)

with subprocess.Popen([*ARCVEC, "serve", "-m", model, "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
    address = next(line for line in process.stderr if "Ready" in line).split()[-1]
    runs = [("pages", pages, CLIENTS, seconds), ("one", sentences, CLIENTS, seconds / 6), ("one", sentences, 1, 4)]
    try:
        for name, texts, count, length in runs:
            times, rate, wrong, held = asyncio.run(
                load(address, psutil.Process(process.pid), texts, replies[name], count, length)
            )
            p50, p99 = 1000 * np.percentile(times, [50, 99])
            print(
                f"{'pages' if name == 'pages' else 'single sentences'}, {count} clients: "
                f"{len(times):,} requests, {wrong} wrong; "
                f"{rate:,.0f} words/s ({rate / library:.0%}); p50 {p50:.1f} ms, p99 {p99:.1f} ms; memory {held} MB",
                flush=True,
            )
    finally:
        process.terminate()
