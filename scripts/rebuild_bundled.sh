#!/usr/bin/env bash
# Rebuilds the bundled English models and vectors; teach_languages.py makes the other languages' models.
# Run it again after an interruption: finished steps are skipped.
# Usage: scripts/rebuild_bundled.sh UD_ENGLISH_EWT_FOLDER WIKIPEDIA_FOLDER GENRES_FOLDER WORDNET_FOLDER WORK_FOLDER
set -euo pipefail
treebank=$1 wikipedia=$2 genres=$3 wordnet=$4 work=$5
scripts=$(dirname "$0")
bundled=$scripts/../src/arcvec/bundled
ewt="UD English Web Treebank 2.16, CC BY-SA 4.0, by Natalia Silveira, Timothy Dozat, Christopher Manning, \
Sebastian Schuster, Ethan Chi, John Bauer, Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, \
Hanzhi Zhu and Daniel Galbraith"
taught="Trees model-labelled by a teacher from RoBERTa (MIT), over openly licensed text that arcvec's NOTICE credits; \
WordNet 3.0, Copyright 2006 by Princeton University"

train() {
    local output=$work/$1.arcvec
    [ -f "$output" ] || arcvec train "$treebank" --resume -o "$output" "${@:2}" \
        --lemma-lexicon "$scripts/lexicons/en.tsv" --lemma-lexicon "$wordnet"
}

# Vectors, and models that have seen the treebank and those vectors. 50,000 words keep each file within 16 MB.
arcvec build "$treebank" --corpus "$wikipedia" -o "$work/first" --minutes 85 --max-words 50000 --credit "$ewt" \
    --corpus-credit "English Wikipedia, by its contributors, CC BY-SA"

train teacher --preset transformer --encoder FacebookAI/roberta-base --epochs 3
python "$scripts/choose_silver_text.py" "$treebank" "$genres" "$wikipedia/wikipedia-00.txt.xz" "$work"
mkdir -p "$work/silver"
for text in "$work"/text/*.txt; do
    trees=$work/silver/$(basename "$text" .txt).conllu
    [ -f "$trees" ] || arcvec parse "$text" -m "$work/teacher.arcvec" -o "$trees"
done

# More spellings would make the files larger than 16 MB.
student=(--silver "$work/silver" --epochs 3 --credit "$taught")
train en-accurate --init "$work/first/accurate.arcvec" "${student[@]}" --spellings 18000 --learning-rate 0.003
train en-fast --init "$work/first/fast.arcvec" "${student[@]}" --spellings 9600 --learning-rate 0.002
cp "$work/en-accurate.arcvec" "$work/en-fast.arcvec" "$bundled/"

# en-dm, from the new en-accurate's trees over all the text
arcvec parse "$genres" "$wikipedia" -m en-accurate --enhanced -o "$work/trees/"
[ -f "$work/meaning.arcvec" ] || arcvec embed dm "$work/trees" --preset meaning --resume -o "$work/meaning.arcvec" \
    --credit "English Wikipedia, by its contributors, CC BY-SA, and openly licensed text that arcvec's NOTICE credits"
python "$scripts/shrink_en_dm.py" "$work/meaning.arcvec" "$bundled/en-dm.arcvec"
