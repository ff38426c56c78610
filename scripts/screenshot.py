#!/usr/bin/env python3
"""Makes docs/viewer.svg from the real viewer, which it runs in tmux.

    cargo build --release && scripts/screenshot.py
"""

import html
import os
import re
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WIDTH, HEIGHT = 8, 16  # of a character, in pixels
BLOCKS = {"▀": (0, 8)} | {bar: (14 - 2 * index, 2 + 2 * index) for index, bar in enumerate("▁▂▃▄▅▆▇█")}  # top, height
DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def indexed(index):
    if index >= 232:
        return [8 + 10 * (index - 232)] * 3
    return [level and 55 + 40 * level for level in ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)]


def characters(capture):
    """Yields column, row, character, foreground and background."""
    colours, is_reversed = {38: "#cccccc", 48: "#000000"}, False
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                yield (column, row, character, *[colours[38], colours[48]][:: -1 if is_reversed else 1])
                column += 1
                continue
            codes = [int(code or 0) for code in codes.split(";")]
            while codes:
                code = codes.pop(0)
                if code in colours:
                    rgb = [codes.pop(0) for _ in range(3)] if codes.pop(0) == 2 else indexed(codes.pop(0))
                    colours[code] = "#%02x%02x%02x" % tuple(rgb)
                is_reversed = code == 7 or (is_reversed and code not in (0, 27))
                colours.update({38: "#cccccc"} if code in (0, 39) else {})
                colours.update({48: "#000000"} if code in (0, 49) else {})


def svg(capture):
    """Blocks and Braille are drawn as shapes, so that the picture does not depend on a font."""
    grounds, shapes, texts, size = [], {}, {}, (0, 0)
    for column, row, character, fore, back in characters(capture):
        x, y = column * WIDTH, row * HEIGHT
        size = max(size[0], x + WIDTH), y + HEIGHT
        if grounds and grounds[-1][1:3] == [y, back]:
            grounds[-1][3] += WIDTH
        else:
            grounds.append([x, y, back, WIDTH])
        if character in BLOCKS:
            top, height = BLOCKS[character]
            shapes.setdefault(fore, []).append(f"M{x} {y + top}h8v{height}h-8z")
        elif "⠀" <= character <= "⣿":
            dots = [dot for bit, dot in enumerate(DOTS) if ord(character) >> bit & 1]
            shapes.setdefault(fore, []).extend(f"M{x + 1 + 4 * dx} {y + 1 + 4 * dy}h2v2h-2z" for dx, dy in dots)
        elif character != " ":
            texts.setdefault(fore, []).append(f'<text x="{x}" y="{y + 12}">{html.escape(character)}</text>')
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size[0]} {size[1]}" shape-rendering="crispEdges" '
         'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="13">']
        + [f'<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" fill="{fill}"/>' for x, y, fill, width in grounds]
        + [f'<path fill="{fill}" d="{"".join(parts)}"/>' for fill, parts in shapes.items()]
        + [f'<g fill="{fill}">{"".join(parts)}</g>' for fill, parts in texts.items()]
        + ["</svg>\n"]
    )


def main():
    def tmux(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-L", f"ducklife-{os.getpid()}", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    viewer = [ROOT / "target/release/ducklife", "gosper-glider-gun", "--paused"]
    tmux("new-session", "-d", "-x", "160", "-y", "34", "env", "-u", "NO_COLOR", "COLORTERM=truecolor", *viewer)
    try:
        for keys in (["J", "J", "L"], ["g", "186", "Enter"], ["n"] * 10):
            time.sleep(0.7)
            tmux("send-keys", *keys)
        time.sleep(0.7)
        (ROOT / "docs/viewer.svg").write_text(svg(tmux("capture-pane", "-e", "-p", "-N")))
    finally:
        tmux("kill-server")


if __name__ == "__main__":
    main()
