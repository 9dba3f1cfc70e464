#!/usr/bin/env bash
# Rebuilds the bundled models and vectors. Run it again after an interruption: finished steps are skipped.
# Usage: scripts/rebuild_bundled.sh UD_ENGLISH_EWT_FOLDER WIKIPEDIA_FOLDER WORK_FOLDER
set -euo pipefail
treebank=$1 corpus=$2 work=$3
bundled=$(dirname "$0")/../src/arcvec/bundled
ewt="UD English Web Treebank 2.16, CC BY-SA 4.0, by Natalia Silveira, Timothy Dozat, Christopher Manning, \
Sebastian Schuster, Ethan Chi, John Bauer, Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, \
Hanzhi Zhu and Daniel Galbraith"

# 50,000 words keep the three files within 45 MB.
arcvec build "$treebank" --corpus "$corpus" -o "$work" --minutes 85 --max-words 50000 --credit "$ewt" \
    --corpus-credit "English Wikipedia, by its contributors, CC BY-SA"
cp "$work/accurate.arcvec" "$bundled/en-accurate.arcvec"
cp "$work/fast.arcvec" "$bundled/en-fast.arcvec"
arcvec convert "$work/vectors.arcvec" "$bundled/en-dm.arcvec" --precision int8
