#!/usr/bin/env bash
# Compares the TSNER recipes on a budget that fits two cores.
# Usage: benchmarks/tsner.sh peoples-daily|bc5cdr DATA OUTPUT [more options of `gistner compare`]
set -euo pipefail
corpus=$1 data=$2 output=$3
shift 3
mkdir -p "$output"

if [ "$corpus" = peoples-daily ]; then
  checkpoint=google-bert/bert-base-chinese epochs=1
  options=(--train "$data/$corpus/train.jsonl" --dev "$data/$corpus/dev.jsonl" --test "$data/$corpus/test.jsonl")
  options+=(--set "bilstm-crf,softlexicon:encoder.character_vectors=$data/char-vectors/chars.vec")
else
  checkpoint=google-bert/bert-base-cased epochs=2
  # Scoring all 500 dev abstracts would cost almost as much as the training.
  awk -v RS= -v ORS='\n\n' 'NR <= 100' "$data/$corpus/CDR_DevelopmentSet.PubTator.txt" >"$output/dev.pubtator"
  options=(--train "$data/$corpus/CDR_TrainingSet.PubTator.txt" --dev "$output/dev.pubtator")
  options+=(--test "$data/$corpus/CDR_TestSet.PubTator.txt")
fi

for setting in encoder.checkpoint=$checkpoint encoder.layers=2 encoder.freeze_embeddings=true \
  training.epochs=$epochs training.batch_size=4 training.encoder_learning_rate=3e-4; do
  options+=(--set "bert-*,longformer,direct-fusion,gist-*:$setting")
done

gistner compare bilstm-crf softlexicon bert-crf bert-crf-ds longformer direct-fusion \
  gist-{sbert,bertscore,first,wmd,noun,noun-yake,noun-textrank} \
  --baseline bert-crf --seeds 1 --seeds bert-crf,softlexicon:3 --timed 20 -o "$output" "${options[@]}" \
  --set bilstm-crf,softlexicon:training.patience=10 \
  --set bert-crf-ds:training.distant_sentences=1 --set gist-bertscore:selector.layers=1 \
  --set longformer,direct-fusion:gist_budget=512 --set direct-fusion:encoder.max_length=128 "$@"
