package weft.provider.mpxy.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations between a client and its daemon. The operation fixes a message's size. */
public enum MixOp {
    IA_OPEN(2, Mix.HEADER + Mix.USERS_BYTES, Mix.HEADER),
    LISTEN(4, 160, Mix.HEADER),
    LISTEN_FREE(5, Mix.HEADER, Mix.HEADER),
    MR_CREATE(6, 32, 20),
    MR_FREE(7, Mix.HEADER, Mix.HEADER),
    QP_CREATE(8, 20, 12),
    QP_FREE(10, Mix.HEADER, Mix.HEADER),
    CQ_CREATE(11, Mix.HEADER, Mix.HEADER),
    CQ_FREE(12, Mix.HEADER, Mix.HEADER),
    CM_REQ(15, 288, Mix.HEADER),
    CM_REP(16, 288, 0),
    CM_ACCEPT(17, 288, 0),
    CM_REJECT(18, 288, 0),
    CM_RTU(19, 288, 0),
    CM_EST(20, 288, 0),
    CM_DISC(21, 288, 0),
    CM_EVENT(23, 0, 0),
    SEND(25, MixRings.PAYLOAD, 0),
    RECV(28, MixRings.PAYLOAD, 0),
    CM_REJECT_USER(29, 0, 0),
    QUERY_DEVICE(32, 60, 24),
    QUERY_PORT(33, 60, Mix.HEADER),
    LOOK_UP(36, 60, Mix.HEADER);

    private static final List<MixOp> ALL = List.of(values());

    /** The number on the wire. */
    public final int code;

    /** The bytes that a client sends, without an inline payload; 0 if this is only an event. */
    public final int requestBytes;

    /** The bytes of a successful answer; 0 if there is none. */
    public final int answerBytes;

    MixOp(int code, int requestBytes, int answerBytes) {
        this.code = code;
        this.requestBytes = requestBytes;
        this.answerBytes = answerBytes;
    }

    public static @Nullable MixOp of(int code) {
        for (MixOp op : ALL) {
            if (op.code == code) {
                return op;
            }
        }
        return null;
    }

    /** Whether a client may send it on the event channel too. */
    public boolean isConnectionOperation() {
        return code >= CM_REQ.code && code <= CM_DISC.code;
    }
}
