package weft.conformance.seeds;

import java.lang.foreign.MemorySegment;
import weft.conformance.internal.Bytes;
import weft.fabric.FabricException;

/** Hands out buffers from a region until that is used up, and then from the heap. */
final class SeedBuffers {
    private MemorySegment rest;

    SeedBuffers(Program program, Dice dice) throws FabricException {
        rest = dice.oneIn(2) ? program.fabric.allocate(dice.size(1 << 17)).segment() : Bytes.zeros(0);
    }

    MemorySegment take(int length) {
        if (length > rest.byteSize()) {
            return Bytes.zeros(length);
        }
        MemorySegment taken = rest.asSlice(0, length);
        rest = rest.asSlice(length);
        return taken;
    }
}
