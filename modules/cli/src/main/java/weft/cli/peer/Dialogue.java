package weft.cli.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.time.Duration;
import weft.fabric.FabricException;
import weft.tool.text.Text;

/**
 * The control messages between two commands: big-endian 64-bit numbers, and texts as a length and UTF-8. Everything
 * received is range-checked. Not thread-safe.
 */
public final class Dialogue {
    private static final int MAX_TEXT = 4096;
    private static final long GREETING_NANOS = Duration.ofSeconds(10).toNanos();
    private static final ValueLayout.OfLong NUMBER = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int TLS_HANDSHAKE = 22;
    private static final int AGREED = 0;
    private static final int REFUSED = 1;

    private final CommandLink link;
    private final long patienceNanos;
    private final MemorySegment buffer = Arena.ofAuto().allocate(MAX_TEXT);

    /** The peer has said why it cannot go on. */
    public static final class Refusal extends IOException {
        private Refusal(String message) {
            super(message);
        }
    }

    private Dialogue(CommandLink link, long patienceNanos) {
        this.link = link;
        this.patienceNanos = patienceNanos;
    }

    /** Exchanges one line each way, such as {@code weft copy 1}, and fails at the first byte that differs. */
    public static Dialogue open(CommandLink link, String command, int version, long patienceNanos) throws IOException {
        var dialogue = new Dialogue(link, patienceNanos);
        byte[] greeting = (command + " " + version + "\n").getBytes(UTF_8);
        dialogue.write(greeting, greeting.length);
        for (int i = 0; i < greeting.length; i++) {
            try {
                link.readFully(dialogue.buffer, 1, GREETING_NANOS);
            } catch (FabricException e) {
                throw i > 0 || link.isEncrypted()
                        ? e
                        : new IOException(Text.reason(e) + "; if the peer uses TLS, give --ca, --cert and --key", e);
            }
            if (i == 0 && dialogue.buffer.get(JAVA_BYTE, 0) == TLS_HANDSHAKE) {
                throw new IOException("the peer at " + link.peer() + " uses TLS; give --cert and --key here too");
            }
            if (dialogue.buffer.get(JAVA_BYTE, 0) != greeting[i]) {
                throw new IOException("the peer at " + link.peer()
                        + (i > command.length() ? " runs another version of " : " is not running ") + command
                        + "; run the same command and version at both ends");
            }
        }
        return dialogue;
    }

    public CommandLink link() {
        return link;
    }

    public void send(long... numbers) throws IOException {
        for (int i = 0; i < numbers.length; i++) {
            buffer.set(NUMBER, (long) i * Long.BYTES, numbers[i]);
        }
        link.write(buffer, 0, numbers.length * Long.BYTES, patienceNanos);
    }

    /** Sends a text, cut to 4096 bytes. */
    public void send(String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, MAX_TEXT);
        send(length);
        write(bytes, length);
    }

    public long receive(String what, long min, long max) throws IOException {
        link.readFully(buffer, Long.BYTES, patienceNanos);
        long number = buffer.get(NUMBER, 0);
        if (number < min || number > max) {
            throw new IOException("the peer at " + link.peer() + " sent nonsense: " + number + " as " + what);
        }
        return number;
    }

    public String receiveText() throws IOException {
        int length = (int) receive("the length of a text", 0, MAX_TEXT);
        link.readFully(buffer, length, patienceNanos);
        return new String(buffer.asSlice(0, length).toArray(JAVA_BYTE), UTF_8);
    }

    public void agree() throws IOException {
        send(AGREED);
    }

    /** Sends the peer the reason for giving up, if the link still works, and closes the link. */
    public void refuse(Exception cause) {
        try {
            send(REFUSED);
            send(Text.reason(cause));
            link.finish();
        } catch (IOException e) {
            cause.addSuppressed(e);
        }
    }

    /** Receives the peer's answer, and throws if the answer is a {@link Refusal}. */
    public void expectAgreement() throws IOException {
        if (receive("an answer", AGREED, REFUSED) == REFUSED) {
            throw new Refusal("the peer at " + link.peer() + " says: " + receiveText());
        }
    }

    /** Returns the peer's refusal if one has arrived, since that is the real cause, and otherwise {@code failure}. */
    public IOException explain(IOException failure) {
        if (!(failure instanceof Refusal) && link.isReadable()) {
            try {
                expectAgreement();
            } catch (Refusal refusal) {
                return refusal;
            } catch (IOException e) {
                return failure;
            }
        }
        return failure;
    }

    private void write(byte[] bytes, int length) throws IOException {
        MemorySegment.copy(bytes, 0, buffer, JAVA_BYTE, 0, length);
        link.write(buffer, 0, length, patienceNanos);
    }
}
