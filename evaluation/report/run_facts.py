"""What ran, in sentences."""

from ..phrases import counted
from .overview import Overview


def run_sentences(overview: Overview) -> list[str]:
    results = overview.results
    if not results.dataset:
        return []
    images = results.dataset["images"]
    tests = counted(len(results.levels), "level test")
    if results.aupr:
        tests += f" of detectors and {len(results.aupr):,} of the study"
    scope = counted(images, "image")
    if results.labelled:
        scope += f" with {counted(results.dataset['faces'], 'face')}"
    sentences = [f"It ran {tests} on {scope}."]
    if results.shard:
        sentences[0] = f"This is shard {results.shard[0]} of {results.shard[1]}. {sentences[0]}"

    levels = [level for level in results.levels if level.metrics and overview.changes_the_image(level.case)]
    needed = sum(level.images or images for level in levels)
    if results.quick and levels:
        share = needed / (images * len(levels))
        sentences.append(f"Quick run: {share:.0%} of a full run's images, so most figures are estimates.")
    made = f"It made {counted(results.inferences, 'inference')}"
    sentences.append(f"{made}; the rest came from the cache." if results.inferences < needed else f"{made}.")
    if not results.labelled:
        sentences.append(
            "With no labels, the figures are agreement with the faces that both models find on clean images."
        )
    return sentences
