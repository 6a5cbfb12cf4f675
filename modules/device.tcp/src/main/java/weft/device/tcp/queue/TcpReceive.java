package weft.device.tcp.queue;

import java.lang.foreign.MemorySegment;
import weft.device.Status;

/** A reusable entry that holds a posted receive, and later its completion. */
public final class TcpReceive {
    public enum Outcome {
        MESSAGE,
        MESSAGE_WITH_IMMEDIATE,
        WRITE_WITH_IMMEDIATE,
        FAILED
    }

    public long id;
    public MemorySegment buffer = MemorySegment.NULL;
    public long offset;
    public int capacity;
    public boolean usable;

    /** Receives without a buffer are all alike, so one object stands for a run of them. */
    int run;

    public Outcome outcome = Outcome.FAILED;
    public Status status = Status.FLUSHED;
    public int length;
    public int immediate;
}
