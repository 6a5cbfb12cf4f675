package weft.provider.support.memory;

import java.lang.foreign.MemorySegment;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the regions, which may overlap, that hold a segment. It is an interval tree in the shape of a treap, and a change
 * copies one path. So a reader takes no lock and allocates nothing, while writers must exclude each other.
 */
final class RegionIndex {
    private volatile @Nullable Node root;

    /** A subtree, in which {@code reach} is the highest end address. */
    private record Node(
            FabricRegion region,
            @Nullable Node left,
            @Nullable Node right,
            long reach) {
        static Node of(FabricRegion region, @Nullable Node left, @Nullable Node right) {
            long reach = Math.max(left == null ? 0 : left.reach, right == null ? 0 : right.reach);
            return new Node(region, left, right, Math.max(region.end, reach));
        }
    }

    void add(FabricRegion region) {
        root = add(root, region);
    }

    void remove(FabricRegion region) {
        root = remove(root, region);
    }

    /** Any one region, or null if there is none. */
    @Nullable
    FabricRegion any() {
        Node top = root;
        return top == null ? null : top.region;
    }

    /** The sum of the regions' sizes. */
    long bytes() {
        return bytes(root);
    }

    private static long bytes(@Nullable Node node) {
        return node == null ? 0 : node.region.end - node.region.start + bytes(node.left) + bytes(node.right);
    }

    /** Offers {@code wanted} each region that holds a segment, and returns the first that it takes. */
    @Nullable
    FabricRegion find(MemorySegment segment, BiPredicate<FabricRegion, MemorySegment> wanted) {
        return segment.isNative() ? find(root, segment, wanted) : null;
    }

    private static @Nullable FabricRegion find(
            @Nullable Node top, MemorySegment segment, BiPredicate<FabricRegion, MemorySegment> wanted) {
        long start = segment.address();
        long end = start + segment.byteSize();
        for (Node node = top; node != null && node.reach >= end; node = node.left) {
            if (node.region.start <= start) {
                if (node.region.end >= end && wanted.test(node.region, segment)) {
                    return node.region;
                }
                FabricRegion later = find(node.right, segment, wanted);
                if (later != null) {
                    return later;
                }
            }
        }
        return null;
    }

    private static Node add(@Nullable Node node, FabricRegion region) {
        if (node == null) {
            return Node.of(region, null, null);
        }
        if (precedes(region, node.region)) {
            Node left = add(node.left, region);
            return priority(left) > priority(node)
                    ? Node.of(left.region, left.left, Node.of(node.region, left.right, node.right))
                    : Node.of(node.region, left, node.right);
        }
        Node right = add(node.right, region);
        return priority(right) > priority(node)
                ? Node.of(right.region, Node.of(node.region, node.left, right.left), right.right)
                : Node.of(node.region, node.left, right);
    }

    private static @Nullable Node remove(@Nullable Node node, FabricRegion region) {
        if (node == null) {
            return null;
        }
        if (node.region.number == region.number) {
            return join(node.left, node.right);
        }
        return precedes(region, node.region)
                ? Node.of(node.region, remove(node.left, region), node.right)
                : Node.of(node.region, node.left, remove(node.right, region));
    }

    private static @Nullable Node join(@Nullable Node left, @Nullable Node right) {
        if (left == null || right == null) {
            return left == null ? right : left;
        }
        return priority(left) > priority(right)
                ? Node.of(left.region, left.left, join(left.right, right))
                : Node.of(right.region, join(left, right.left), right.right);
    }

    private static boolean precedes(FabricRegion one, FabricRegion other) {
        return one.start != other.start ? one.start < other.start : one.number < other.number;
    }

    /** A hash of the region's number. It is as good as random for the tree's depth, and a simulation repeats it. */
    private static long priority(Node node) {
        long mixed = node.region.number * 0x9E3779B97F4A7C15L;
        return (mixed ^ mixed >>> 32) * 0xD6E8FEB86659FD93L;
    }
}
