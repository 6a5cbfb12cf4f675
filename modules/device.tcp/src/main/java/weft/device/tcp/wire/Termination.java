package weft.device.tcp.wire;

import weft.device.Status;

/** The errors that we report in a Terminate message: layer, type and code, as in RFC 5040 section 4.8. */
public enum Termination {
    LOCAL_FAULT(0x0000, Status.LOCAL_PROTECTION, "a buffer that was not registered, or had been freed"),
    READ_KEY(0x0100, Status.REMOTE_ACCESS, "a read or atomic with an unknown key"),
    READ_BOUNDS(0x0101, Status.REMOTE_ACCESS, "a read or atomic outside its region"),
    RIGHTS(0x0102, Status.REMOTE_ACCESS, "an access that its region does not allow"),
    OPCODE(0x0206, Status.PROTOCOL, "an unexpected operation"),
    MISALIGNED(0x0207, Status.REMOTE_INVALID, "a misaligned atomic"),
    MALFORMED(0x02ff, Status.PROTOCOL, "a malformed frame"),
    WRITE_KEY(0x1100, Status.REMOTE_ACCESS, "a write with an unknown key"),
    WRITE_BOUNDS(0x1101, Status.REMOTE_ACCESS, "a write outside its region"),
    QUEUE(0x1201, Status.PROTOCOL, "a message on the wrong queue"),
    NO_RECEIVE(0x1202, Status.RECEIVER_NOT_READY, "a message for which no receive was posted"),
    SEQUENCE(0x1203, Status.PROTOCOL, "a message out of sequence, or too many reads at once"),
    OFFSET(0x1204, Status.PROTOCOL, "a segment at the wrong offset"),
    TOO_LONG(0x1205, Status.LOCAL_LENGTH, "a message longer than its receive"),
    VERSION(0x1206, Status.PROTOCOL, "a frame of an unknown version"),
    BAD_CRC(0x2002, Status.PROTOCOL, "a frame with a wrong CRC");

    public final int code;
    private final Status status;
    private final String description;

    Termination(int code, Status status, String description) {
        this.code = code;
        this.status = status;
        this.description = description;
    }

    /** Returns this error as found on our side, to be reported to the peer. */
    public TcpPairError found() {
        String detail = this == LOCAL_FAULT ? "a message met " : "the peer sent ";
        return new TcpPairError(status, detail + description, this);
    }

    /** Returns the error for a code in the peer's Terminate message. */
    public static TcpPairError reported(int code) {
        for (Termination known : values()) {
            if (known.code == code) {
                boolean theirBuffer = known == TOO_LONG || known == LOCAL_FAULT;
                return new TcpPairError(
                        theirBuffer ? Status.REMOTE_INVALID : known.status, "the peer reported " + known.description);
            }
        }
        int layerAndType = code >> 8;
        boolean protection = layerAndType == READ_KEY.code >> 8 || layerAndType == WRITE_KEY.code >> 8;
        return new TcpPairError(
                protection ? Status.REMOTE_ACCESS : Status.REMOTE_INVALID,
                "the peer reported iWARP error 0x" + Integer.toHexString(code));
    }
}
