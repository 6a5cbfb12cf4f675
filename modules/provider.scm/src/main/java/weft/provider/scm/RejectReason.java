package weft.provider.scm;

import weft.device.AllowedUsers;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Why a connection manager rejected a request. Weft peers send the code as one byte of private data. */
enum RejectReason {
    BUSY(0, Reason.REJECTED, "the listener turned the request away: its backlog is full, or it is closing"),
    NO_DEVICE(1, Reason.UNAVAILABLE, "the listener does not serve this device; name one that both sides have"),
    WRONG_KIND(2, Reason.REJECTED, "the listener takes another kind of endpoint; use the same on both sides"),
    USER(
            3,
            Reason.ACCESS_DENIED,
            String.valueOf(AllowedUsers.SAME.refusalByPeer().getMessage())),
    NO_RESOURCES(4, Reason.NO_RESOURCES, "the listener has run out of memory for this device; see 'weft doctor' there");

    final byte code;
    private final Reason reason;
    private final String why;

    RejectReason(int code, Reason reason, String why) {
        this.code = (byte) code;
        this.reason = reason;
        this.why = why;
    }

    static FabricException decode(byte[] privateData) {
        for (RejectReason cause : values()) {
            if (privateData.length == 1 && privateData[0] == cause.code) {
                return new FabricException(cause.reason, cause.why);
            }
        }
        return new FabricException(Reason.REJECTED, "the peer's connection manager turned the request away");
    }
}
