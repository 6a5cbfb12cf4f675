package weft.conformance.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** The kinds of memory that a buffer may be in. */
public enum BufferKind {
    HEAP,
    NATIVE,
    REGION;

    /** Zeroed memory, which lasts as long as the fabric or until it is unreachable. */
    public MemorySegment allocate(Fabric fabric, long size) throws FabricException {
        return switch (this) {
            case HEAP -> Bytes.zeros((int) size);
            case NATIVE -> Arena.ofAuto().allocate(size);
            case REGION -> fabric.allocate(size + 1).segment().asSlice(1, size);
        };
    }
}
