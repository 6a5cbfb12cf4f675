package weft.provider.mpxy.wire;

import java.nio.ByteBuffer;
import weft.fabric.Reason;

/** Why a side ends or refuses a connection: the first byte of the private data of a DREQ or a REJ_CM. */
public enum CloseReason {
    ABORTED(0, Reason.CONNECTION_LOST, "the peer aborted the connection, or died"),
    /** The DREQ also counts the messages that the sender took. */
    IN_ORDER(1, Reason.PEER_CLOSED, "the peer has closed"),
    TIMED_OUT(2, Reason.TIMED_OUT, "the peer's daemon ran out of retries; check the network, or raise mcm_retry_count"),
    NO_LISTENER(3, Reason.NO_LISTENER, "nobody listens there; start the server, or check the address"),
    BUSY(4, Reason.REJECTED, "the listener turned the request away: its backlog is full, or it is closing"),
    WRONG_KIND(5, Reason.REJECTED, "the listener takes another kind of endpoint; use the same on both sides"),
    /** The DREQ also counts the messages that the sender took, and ends with the length of the next receive. */
    TOO_LONG(6, Reason.MESSAGE_TOO_LONG, "a message was too long for the peer's receive");

    /** The reason that the peer's program sees. */
    public final Reason reason;

    /** The error text for that reason. */
    public final String why;

    private final byte code;

    CloseReason(int code, Reason reason, String why) {
        this.code = (byte) code;
        this.reason = reason;
        this.why = why;
    }

    /** The cause that a DREQ or a REJ_CM gives. */
    public static CloseReason of(Mcm message) {
        for (CloseReason cause : values()) {
            if (message.data().length == cause.size() && message.data()[0] == cause.code) {
                return cause;
            }
        }
        return message.op() == Mcm.Op.REJ_CM ? NO_LISTENER : ABORTED;
    }

    /** The DREQ of a side that closes in order. */
    public static Mcm farewell(int taken) {
        return IN_ORDER.in(Mcm.Op.DREQ, taken);
    }

    /** The notice of a side that is closing, with a bound on the length of the messages that it has yet to deliver. */
    public static Mcm closing(int longest) {
        return IN_ORDER.in(Mcm.Op.CLOSING, longest);
    }

    /** The DREQ of a side whose receive, of this length, was too short for the message after those that it took. */
    public static Mcm tooLong(int taken, int room) {
        return Mcm.of(Mcm.Op.DREQ, TOO_LONG.data(taken).putInt(Long.BYTES, room).array());
    }

    /** The receive's length in a {@link #tooLong} notice. */
    public static int room(Mcm message) {
        return ByteBuffer.wrap(message.data()).getInt(Long.BYTES);
    }

    /** The first number in a {@link #farewell}, a {@link #closing} or a {@link #tooLong} notice; otherwise 0. */
    public static int number(Mcm message) {
        CloseReason cause = of(message);
        return cause == IN_ORDER || cause == TOO_LONG
                ? ByteBuffer.wrap(message.data()).getInt(Integer.BYTES)
                : 0;
    }

    /** A DREQ or a REJ_CM with this cause. */
    public Mcm in(Mcm.Op op) {
        return in(op, 0);
    }

    private Mcm in(Mcm.Op op, int number) {
        return Mcm.of(op, data(number).array());
    }

    private ByteBuffer data(int number) {
        return ByteBuffer.allocate(size()).put(0, code).putInt(Integer.BYTES, number);
    }

    private int size() {
        return this == TOO_LONG ? Long.BYTES + Integer.BYTES : Long.BYTES;
    }
}
