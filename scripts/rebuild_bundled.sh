#!/usr/bin/env bash
# Rebuilds the bundled model and vectors. Run it again after an interruption: finished steps are skipped.
# Usage: scripts/rebuild_bundled.sh UD_ENGLISH_EWT_FOLDER WIKIPEDIA_FOLDER WORK_FOLDER
set -euo pipefail
treebank=$1 corpus=$2 work=$3
bundled=$(dirname "$0")/../src/arcvec/bundled
wikipedia="English Wikipedia, by its contributors, CC BY-SA"
ewt="UD English Web Treebank 2.16, CC BY-SA 4.0, by Natalia Silveira, Timothy Dozat, Christopher Manning, \
Sebastian Schuster, Ethan Chi, John Bauer, Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, \
Hanzhi Zhu and Daniel Galbraith"
mkdir -p "$work/parsed"

[ -f "$work/sg.arcvec" ] || arcvec embed sg "$corpus" -o "$work/sg.arcvec" --window 1 --epochs 4 --sample 0.001 \
    --min-count 20 --merge-numbers --credit "$wikipedia"
[ -f "$work/en-fast.arcvec" ] || arcvec train "$treebank" --vectors "$work/sg.arcvec" -o "$work/en-fast.arcvec" \
    --credit "$ewt" --resume
for text in "$corpus"/*.txt*; do
    parsed=$work/parsed/$(basename "${text%%.txt*}").conllu.gz
    [ -f "$parsed" ] || arcvec parse -m "$work/en-fast.arcvec" "$text" -o "$parsed"
done
[ -f "$work/dm.arcvec" ] || arcvec embed dm "$work/parsed" -o "$work/dm.arcvec" --min-count 20 --sample 0.0001 \
    --negative 5 --epochs 3 --seed 1 --threads 1 --credit "$wikipedia; parsed by en-fast" --resume
cp "$work/en-fast.arcvec" "$bundled/en-fast.arcvec"
arcvec convert "$work/dm.arcvec" "$bundled/en-dm.arcvec" --precision int8 --max-words 50000
