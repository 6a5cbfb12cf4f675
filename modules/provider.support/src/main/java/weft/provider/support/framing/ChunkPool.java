package weft.provider.support.framing;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.provider.support.memory.Regions;

/** The buffers of one direction of a {@link ChunkedStream}. They are made as the traffic calls for them. */
public final class ChunkPool {
    /** The size of a chunk. It is part of the wire format: no message of a stream is longer. */
    public static final int BYTES = 64 * 1024;

    /** Each direction has at most this many chunks. */
    public static final int LIMIT = 16;

    private final Regions regions;
    private final List<Chunk> all = new ArrayList<>();
    private final ArrayDeque<Chunk> free = new ArrayDeque<>();

    static final class Chunk {
        final int index;
        final MemorySegment memory;
        final @Nullable Region region;
        int start;
        int end;

        Chunk(int index, MemorySegment memory, @Nullable Region region) {
            this.index = index;
            this.memory = memory;
            this.region = region;
        }
    }

    ChunkPool(Regions regions) {
        this.regions = regions;
    }

    boolean hasFree() {
        return !free.isEmpty();
    }

    boolean isExhausted() {
        return free.isEmpty() && all.size() == LIMIT;
    }

    /** Takes an empty chunk from a pool that is not {@linkplain #isExhausted exhausted}. */
    Chunk take(boolean registered) {
        Chunk chunk = free.isEmpty() ? create(registered) : free.removeLast();
        chunk.start = 0;
        chunk.end = 0;
        return chunk;
    }

    Chunk get(long index) {
        return all.get((int) index);
    }

    void giveBack(Chunk chunk) {
        free.add(chunk);
    }

    void discard() {
        for (Chunk chunk : all) {
            if (chunk.region != null) {
                regions.free(chunk.region);
            }
        }
        all.clear();
        free.clear();
    }

    private Chunk create(boolean registered) {
        Region region = registered ? allocateIfPossible() : null;
        Chunk chunk = new Chunk(
                all.size(), region != null ? region.segment() : MemorySegment.ofArray(new byte[BYTES]), region);
        all.add(chunk);
        return chunk;
    }

    private @Nullable Region allocateIfPossible() {
        try {
            return regions.allocate(BYTES, Set.of());
        } catch (FabricException _) {
            return null; // Heap memory works too, at the cost of another copy.
        }
    }
}
