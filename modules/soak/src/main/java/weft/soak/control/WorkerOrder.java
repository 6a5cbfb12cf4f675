package weft.soak.control;

/** The first word of a line that the supervisor writes to a worker. */
public enum WorkerOrder {
    /** Open a fabric for this pair, with this seed, in place of any earlier one. */
    OPEN,
    /** On this pair and in this round, call this peer at these ports. */
    CALL,
    /** On this pair, ask the fabric for more memory than malloc can have in reserve. */
    OVERALLOCATE,
    /** Make no more calls, and end the conversations. */
    FINISH,
    /** Answer with what is unfinished, and start some more traffic on the pairs that are named. */
    TICK,
    /** Collect the garbage, and answer with the bytes left on the heap. */
    MEASURE_HEAP
}
