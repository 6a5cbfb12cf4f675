package weft.provider.support.common;

/**
 * A message that was too long for its receive, as both sides describe it.
 *
 * @param length the message's bytes, or a negative number if they are unknown
 * @param room the receive's bytes, or a negative number if they are unknown
 */
public record OversizedMessage(int length, int room) {
    /** For a size that is not known. */
    public static final int UNKNOWN = -1;

    /** The cause and the remedy for the side that posted the receive. */
    public String forReceiver() {
        return "a message" + size(length) + " was too long for its receive" + size(room) + "; post larger ones";
    }

    /** The cause and the remedy for the side that sent the message. */
    public String forSender() {
        return "a message" + size(length) + " was too long for the peer's receive" + size(room)
                + "; send shorter ones, or have the peer post larger receives";
    }

    private static String size(int bytes) {
        return bytes < 0 ? "" : " of " + bytes + " bytes";
    }
}
