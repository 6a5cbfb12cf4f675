package weft.fabric;

/** Why a post returned false. */
public enum Backpressure {
    /** No post has been refused. */
    NONE,
    /**
     * The endpoint has as many operations pending as {@code send_depth} or {@code receive_depth} allows. Room becomes
     * free when its peer receives or sends.
     */
    ENDPOINT_FULL,
    /** The completion queue is at its capacity, and the endpoint has used its share. Polling frees room. */
    QUEUE_FULL
}
