"""Repaints a picture in a few colours, by k-means, and draws it beside the original.

    python -m examples.quantize_colors out.png [--picture photo.jpg] [-k 16]

It needs the extra `trigon[plot]`. The default picture is one of Matplotlib's samples.
"""

import argparse
import time

import numpy as np
from matplotlib import cbook
from matplotlib.figure import Figure
from PIL import Image

import trigon


def main(command: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--picture", default=cbook.get_sample_data("grace_hopper.jpg", False))
    parser.add_argument("-k", type=int, default=16, help="the number of colours")
    arguments = parser.parse_args(command)

    picture = np.asarray(Image.open(arguments.picture).convert("RGB"))
    pixels = picture.reshape(-1, 3)
    start = time.perf_counter()
    palette, labels = trigon.kmeans(pixels, arguments.k)
    seconds = time.perf_counter() - start
    repainted = palette.round().astype(np.uint8)[labels].reshape(picture.shape)
    error = np.abs(repainted.astype(int) - picture).mean()
    print(f"{len(pixels):,} pixels in {seconds:.2f} s, with a mean error of {error:.1f} of 255")

    figure = Figure(layout="tight")
    panels = {"Original": picture, f"{arguments.k} colours": repainted}
    for axes, (title, image) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.imshow(image)
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(arguments.output)


if __name__ == "__main__":
    main()
