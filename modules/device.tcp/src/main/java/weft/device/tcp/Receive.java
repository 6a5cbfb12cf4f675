package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import weft.device.Status;

/** A posted receive, and then what arrived in it. It is reused. */
final class Receive {
    enum Outcome {
        MESSAGE,
        MESSAGE_WITH_IMMEDIATE,
        WRITE_WITH_IMMEDIATE,
        FAILED
    }

    long id;
    MemorySegment buffer = MemorySegment.NULL;
    long offset;
    int capacity;
    boolean usable;

    /** Receives without a buffer are all alike, so one object stands for a run of them. */
    int run;

    Outcome outcome = Outcome.FAILED;
    Status status = Status.FLUSHED;
    int length;
    int immediate;
}
