package weft.provider.mpxy.wire;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * What the daemon tells a client about a connection.
 *
 * @param status the cause of a {@code CM_EVENT}
 * @param text that cause in words; for a {@code CM_REQ}, the device's name
 * @param content what the peer sent
 */
public record MixEvent(
        MixOp op,
        int connection,
        MixStatus status,
        String text,
        InetSocketAddress local,
        InetSocketAddress remote,
        Mcm content) {
    public static final int BYTES = 512;

    private static final int CONTENT_AT = 32;
    private static final int LOCAL_AT = 288;
    private static final int REMOTE_AT = 308;
    private static final int TEXT_AT = 328;

    public static MixEvent decode(ByteBuffer message) throws ProtocolException {
        MixOp op = MixOp.of(message.get(Mix.OP_AT));
        if (op == null) {
            throw new ProtocolException("the unknown event " + message.get(Mix.OP_AT));
        }
        return new MixEvent(
                op,
                message.getInt(Mix.ID_AT),
                MixStatus.of(message.get(Mix.STATUS_AT)),
                Mix.text(message, TEXT_AT, BYTES - TEXT_AT),
                Mix.address(message, LOCAL_AT),
                Mix.address(message, REMOTE_AT),
                Mcm.decode(message.slice(CONTENT_AT, Mcm.BYTES)));
    }

    public ByteBuffer encode() {
        ByteBuffer message = Mix.message(op, Mix.REQUEST, connection, BYTES)
                .put(Mix.STATUS_AT, (byte) (op == MixOp.CM_EVENT ? status.code : 0))
                .put(CONTENT_AT, content.encode());
        Mix.putAddress(message, LOCAL_AT, local);
        Mix.putAddress(message, REMOTE_AT, remote);
        return Mix.putText(message, TEXT_AT, BYTES - TEXT_AT, text);
    }

    /** Whether the connection is over, so that no event follows. */
    public boolean isLast() {
        return switch (op) {
            case CM_EVENT, CM_REJECT, CM_REJECT_USER -> true;
            case CM_DISC -> content.op() == Mcm.Op.DREQ;
            default -> false;
        };
    }
}
