"""Node positions for the call tree and the search tree.

A tree that fits is laid out completely, so no node moves between steps. A larger tree shows the
path to the current node, with the branches beside that path collapsed, and at the end of the path
the largest subtree that fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

SIBLING_GAP = 5
MIN_COLLAPSED_WIDTH = 66
MAX_SUBTREE_NODES = 150  # in a subtree that is laid out completely
_BAND_HEIGHT = 10  # a contour has one left and right edge for each band


@dataclass(eq=False)
class NodePosition[Node]:
    node: Node
    x: float
    y: float
    width: float  # the maximum for its label
    parent: NodePosition[Node] | None = None
    collapsed: Sequence[Node] = ()  # the branches that it stands for, if they are not expanded
    skipped_levels: int = 0  # between it and `parent`


class TreeLayout[Node]:
    """Positions within `width` and `height`.

    `get_width` returns the width of a node's label, and `get_level_gap` the vertical distance
    from its parent.
    """

    def __init__(
        self,
        get_children: Callable[[Node], Sequence[Node]],
        get_width: Callable[[Node], float],
        get_level_gap: Callable[[Node], float],
        width: float,
        height: float,
    ) -> None:
        self.get_children, self.get_width, self.get_level_gap = (
            get_children,
            get_width,
            get_level_gap,
        )
        self.width, self.height = width, height
        self.lay_out_subtree = cache(self._lay_out_subtree)

    def lay_out_path(self, path: Sequence[Node]) -> list[NodePosition[Node]]:
        """Return the positions to draw, parents first. `path` leads from root to current node."""
        if complete := self.lay_out_subtree(path[0]):
            return complete
        last_level, subtree = len(path) - 1, []
        for level in range(last_level, 0, -1):
            candidate = self.lay_out_subtree(path[level])
            # Up to three levels of the path stay visible above the subtree.
            path_height = sum(map(self.get_level_gap, path[max(1, level - 2) : level + 1]))
            if not candidate or path_height + max(p.y for p in candidate) > self.height:
                break
            last_level, subtree = level, candidate
        children = self.get_children(path[last_level])
        subtree_height = max([p.y for p in subtree] or [*map(self.get_level_gap, children[:1]), 0])
        first_level = self._find_first_level(path, last_level, self.height - subtree_height)
        current = NodePosition(path[0], self.width / 2, 0, min(self.get_width(path[0]), self.width))
        positions = [current]
        for level in range(first_level, last_level + 1):
            skipped = first_level - 1 if level == first_level else 0
            y = current.y + self.get_level_gap(path[level]) * (2 if skipped else 1)
            branches = [path[level]] if skipped else self.get_children(path[level - 1])
            positions += self._lay_out_row(current, branches, branches.index(path[level]), y)
            current = next(position for position in reversed(positions) if not position.collapsed)
            current.skipped_levels = skipped
        if subtree:
            return positions + self._attach_subtree(subtree, current)
        y = current.y + subtree_height
        return positions + (self._lay_out_row(current, children, None, y) if children else [])

    def _find_first_level(self, path: Sequence[Node], last_level: int, height: float) -> int:
        """Return the first level of `path` after the root that is shown, given `height` pixels."""
        level = last_level + 1
        while level > 1 and height >= self.get_level_gap(path[level - 1]):
            level, height = level - 1, height - self.get_level_gap(path[level - 1])
        # The edge that stands for the skipped levels needs a row too.
        while 1 < level < last_level and height < self.get_level_gap(path[level]):
            level, height = level + 1, height + self.get_level_gap(path[level])
        return max(1, min(level, last_level))

    def _lay_out_row(
        self, parent: NodePosition[Node], branches: Sequence[Node], expanded: int | None, y: float
    ) -> list[NodePosition[Node]]:
        """Return `branches` in a row, all collapsed except the one at index `expanded`.

        If there are too many, the first and the last position each stand for several.
        """
        count = min(len(branches), max(3, int(self.width // MIN_COLLAPSED_WIDTH)))
        first = max(0, min((expanded or 0) - count + 2, len(branches) - count))
        bounds = [0, *range(first + 1, first + count), len(branches)]
        widest = max(self.get_width(branches[start]) for start in bounds[:-1])
        slot_width = min(self.width / count, max(widest, MIN_COLLAPSED_WIDTH) + 4 * SIBLING_GAP)
        left = max(0, min(parent.x - slot_width * count / 2, self.width - slot_width * count))
        return [
            NodePosition(
                branches[start],
                left + slot_width * (index + 0.5),
                y,
                slot_width - SIBLING_GAP,
                parent,
                branches[start:end] if start != expanded else (),
            )
            for index, (start, end) in enumerate(pairwise(bounds))
        ]

    def _attach_subtree(
        self, subtree: list[NodePosition[Node]], new_root: NodePosition[Node]
    ) -> list[NodePosition[Node]]:
        """Return the descendants in `subtree`, translated to lie below `new_root`."""
        root, *descendants = subtree
        min_shift = -min(p.x - p.width / 2 for p in subtree)
        max_shift = self.width - max(p.x + p.width / 2 for p in subtree)
        shift, moved = max(min_shift, min(new_root.x - root.x, max_shift)), {root: new_root}
        for p in descendants:
            parent = moved[p.parent or root]
            moved[p] = NodePosition(p.node, p.x + shift, p.y + new_root.y, p.width, parent)
        return list(moved.values())[1:]

    def _lay_out_subtree(self, root: Node) -> list[NodePosition[Node]]:
        """Return positions for `root` and all its descendants, or [] if they do not fit.

        As in the Reingold-Tilford algorithm, siblings are as close as their contours allow.
        """
        positions = [NodePosition(root, 0, 0, self.get_width(root))]
        children: dict[NodePosition[Node], list[NodePosition[Node]]] = {}
        for position in positions:
            nodes = self.get_children(position.node)
            if position.y > self.height or len(positions) + len(nodes) > MAX_SUBTREE_NODES:
                return []
            children[position] = [
                NodePosition(n, 0, position.y + self.get_level_gap(n), self.get_width(n), position)
                for n in nodes
            ]
            positions += children[position]
        contours: dict[NodePosition[Node], dict[int, tuple[float, float]]] = {}
        for position in reversed(positions):  # in this pass, x is relative to the parent
            contour: dict[int, tuple[float, float]] = {}
            for child in children[position]:
                edges = contours.pop(child)
                overlaps = (contour[band][1] - edges[band][0] for band in edges.keys() & contour)
                child.x = max([-SIBLING_GAP, *overlaps]) + SIBLING_GAP
                for band, (left, right) in edges.items():
                    contour[band] = contour.get(band, (left + child.x,))[0], right + child.x
            center = children[position][-1].x / 2 if children[position] else 0
            for child in children[position]:
                child.x -= center
            # A node occupies every band up to its parent.
            top = position.parent.y if position.parent else -_BAND_HEIGHT
            bands = range(int(top // _BAND_HEIGHT) + 1, int(position.y // _BAND_HEIGHT) + 1)
            contours[position] = {
                band: (left - center, right - center) for band, (left, right) in contour.items()
            } | dict.fromkeys(bands, (-position.width / 2, position.width / 2))
        lefts, rights = zip(*contours[positions[0]].values(), strict=True)
        if (tree_width := max(rights) - min(lefts)) > self.width:
            return []
        scale = min(1.5, self.width / tree_width)
        positions[0].x = self.width / 2 - (min(lefts) + tree_width / 2) * scale
        for position in positions[1:]:
            position.x = (position.parent or position).x + position.x * scale
        return positions
