package weft.device.tcp.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * MPA's request or reply (RFC 5044 section 7.1), with the read windows of RFC 6581.
 *
 * @param flags the flag bits and the revision
 * @param served how many reads its sender serves at once, under the first two of RFC 6581's control bits
 * @param issued how many reads its sender issues, under the other two control bits
 */
public record MpaFrame(boolean request, int flags, int served, int issued, byte[] privateData) {
    public static final int HEADER = 20;
    public static final int MAX_BODY = 512;
    public static final int MAX_PRIVATE_DATA = MAX_BODY - Integer.BYTES;

    private static final byte[] USER_REFUSED = "Weft: user not allowed".getBytes(StandardCharsets.US_ASCII);
    private static final int KEY_BYTES = 16;
    private static final int MARKERS = 0x8000;
    private static final int CRC = 0x4000;
    private static final int REJECTED = 0x2000;
    private static final int ENHANCED = 0x1000;
    // These two reserved bits say that the sender is Weft. They differ because siw echoes a request's flags.
    private static final int WEFT_REQUEST = 0x0400;
    private static final int WEFT_REPLY = 0x0200;
    private static final int REVISION_MASK = 0xff;
    private static final int PEER_TO_PEER = 0x8000;
    private static final int READY_BY_WRITE = 0x8000;
    private static final int READY_BY_READ = 0x4000;
    private static final int WINDOW_MASK = 0x3fff;

    /** Which implementation of iWARP sent a frame. */
    public enum Sender {
        WEFT,
        FOREIGN,
        /** An earlier release of Weft, or another implementation. The sender's first frame will tell. */
        UNKNOWN
    }

    public static MpaFrame request(boolean crc, byte[] privateData) {
        return new MpaFrame(
                true,
                ENHANCED | WEFT_REQUEST | 2 | (crc ? CRC : 0),
                PEER_TO_PEER | Iwarp.READ_WINDOW,
                READY_BY_WRITE | Iwarp.READ_WINDOW,
                privateData);
    }

    public MpaFrame acceptance(boolean wantCrc, byte[] data) {
        return reply(wantCrc || crc() ? CRC : 0, data);
    }

    public MpaFrame rejection(byte[] data) {
        return reply(REJECTED, data);
    }

    /** The rejection of a caller whose user is not allowed. */
    public MpaFrame userRefusal() {
        return rejection(USER_REFUSED);
    }

    public boolean refusesUser() {
        return rejected() && Arrays.equals(privateData, USER_REFUSED);
    }

    private MpaFrame reply(int replyFlags, byte[] data) {
        int ready = (served & PEER_TO_PEER) == 0 ? 0 : Integer.highestOneBit(issued & (READY_BY_WRITE | READY_BY_READ));
        return new MpaFrame(
                false,
                replyFlags | (sender() == Sender.WEFT ? WEFT_REPLY : 0) | (flags & (ENHANCED | REVISION_MASK)),
                (ready != 0 ? PEER_TO_PEER : 0) | Iwarp.READ_WINDOW,
                ready | readWindow(),
                data);
    }

    public boolean crc() {
        return (flags & CRC) != 0;
    }

    public boolean rejected() {
        return (flags & REJECTED) != 0;
    }

    /** What this frame shows of its sender. */
    public Sender sender() {
        if ((flags & (request ? WEFT_REQUEST : WEFT_REPLY)) != 0) {
            return Sender.WEFT;
        }
        boolean echo = !request && (flags & WEFT_REQUEST) != 0;
        return echo || !peerToPeer() || readWindow() == 0 ? Sender.FOREIGN : Sender.UNKNOWN;
    }

    /** Whether the connecting side sends a frame at once, to let the other start. */
    public boolean peerToPeer() {
        return (served & PEER_TO_PEER) != 0;
    }

    /** How many reads we may have outstanding at this frame's sender. */
    public int readWindow() {
        return Math.min(served & WINDOW_MASK, Iwarp.READ_WINDOW);
    }

    /** Why we cannot work with this frame's sender, or null. */
    public @Nullable String objection() {
        return (flags & MARKERS) != 0 ? "the peer wants MPA markers, which this device does not send" : null;
    }

    public ByteBuffer encode() {
        boolean enhanced = (flags & ENHANCED) != 0;
        int body = privateData.length + (enhanced ? Integer.BYTES : 0);
        ByteBuffer bytes = ByteBuffer.allocate(HEADER + body)
                .put(key(request))
                .putChar((char) flags)
                .putChar((char) body);
        if (enhanced) {
            bytes.putChar((char) served).putChar((char) issued);
        }
        return bytes.put(privateData).flip();
    }

    /** Returns the size of the frame that starts with the bytes before the position, as far as they show it. */
    public static int size(ByteBuffer bytes, boolean request) throws ProtocolException {
        int known = Math.min(bytes.position(), KEY_BYTES);
        if (!bytes.slice(0, known).equals(ByteBuffer.wrap(key(request), 0, known))) {
            throw new ProtocolException("the peer does not speak iWARP; check the port and the provider");
        }
        if (bytes.position() < HEADER) {
            return HEADER;
        }
        int flags = bytes.getChar(KEY_BYTES);
        int body = bytes.getChar(KEY_BYTES + 2);
        int revision = flags & REVISION_MASK;
        if (revision != 1 && revision != 2) {
            throw new ProtocolException("the peer speaks MPA revision " + revision + ", and this device 1 and 2");
        }
        if (body > MAX_BODY || (isEnhanced(flags) && body < Integer.BYTES)) {
            throw new ProtocolException("the peer's greeting has an impossible length of " + body + " bytes");
        }
        return HEADER + body;
    }

    /** Reads a frame that has its full {@link #size}. */
    public static MpaFrame decode(ByteBuffer bytes, boolean request) {
        int flags = bytes.getChar(KEY_BYTES);
        int dataAt = HEADER + (isEnhanced(flags) ? Integer.BYTES : 0);
        byte[] data = new byte[bytes.position() - dataAt];
        bytes.get(dataAt, data);
        if (!isEnhanced(flags)) {
            return new MpaFrame(request, flags & ~ENHANCED, 1, 1, data);
        }

        return new MpaFrame(request, flags, bytes.getChar(HEADER), bytes.getChar(HEADER + 2), data);
    }

    private static boolean isEnhanced(int flags) {
        return (flags & ENHANCED) != 0 && (flags & REVISION_MASK) == 2;
    }

    private static byte[] key(boolean request) {
        return (request ? "MPA ID Req Frame" : "MPA ID Rep Frame").getBytes(StandardCharsets.US_ASCII);
    }
}
