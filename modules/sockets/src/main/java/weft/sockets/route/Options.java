package weft.sockets.route;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.SocketLink;

/**
 * The options of a socket that may have no kernel socket behind it. They read back as the kernel would have it, and are
 * replayed if the connection turns out to need one. Thread-safe.
 */
public final class Options {
    private static final String URGENT_INLINE = "SO_OOBINLINE";
    private static final int MOST_ANSWERS = 256;

    /** What the kernel reads back after being given a value, or none. Asking it takes a socket of its own. */
    private static final Map<Question, Object> ANSWERS = new ConcurrentHashMap<>();

    private static volatile @Nullable Set<SocketOption<?>> supported;

    private final Router router;
    private volatile Map<SocketOption<?>, Object> given = Map.of();

    private record Question(
            SocketOption<?> option, @Nullable Object value) {}

    /** Starts with the kernel's defaults. */
    public Options(Router router) {
        this.router = router;
    }

    /** The options of a platform socket channel. */
    public Set<SocketOption<?>> supported() {
        Set<SocketOption<?>> known = supported;
        if (known == null) {
            try (SocketChannel sample = router.platform().channels().openSocketChannel()) {
                known = sample.supportedOptions();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            supported = known;
        }
        return known;
    }

    /** The JDK's own, unexported, option for {@link Socket#setOOBInline}. */
    public SocketOption<?> urgentInline() {
        return supported().stream().filter(Options::isUrgentInline).findFirst().orElseThrow();
    }

    /** Sets an option on the kernel's socket if there is one, and otherwise checks it as that would. */
    public synchronized void set(
            SocketOption<?> option, Object value, @Nullable Socket kernel, @Nullable SocketLink link)
            throws IOException {
        Objects.requireNonNull(option);
        if (kernel != null) {
            apply(option, value, kernel);
        } else if (value == null && supported().contains(option)) {
            throw new IllegalArgumentException("Invalid value 'null'");
        } else {
            ask(option, value);
        }
        note(option, value);
        if (link != null) {
            applyTo(link);
        }
    }

    /** Reads an option from the kernel's socket if there is one, and otherwise answers as that would. */
    public <T> T get(SocketOption<T> option, @Nullable Socket kernel, @Nullable SocketLink link) throws IOException {
        Object value = given.get(option);
        if (link != null && value == null && option.equals(StandardSocketOptions.SO_SNDBUF)) {
            return option.type().cast(SocketLink.DEFAULT_SEND_BUFFER);
        }
        if (kernel == null) {
            return option.type().cast(ask(option, value));
        }
        return isUrgentInline(option) ? option.type().cast(kernel.getOOBInline()) : kernel.getOption(option);
    }

    /** Records a value that the kernel has accepted. */
    public synchronized void note(SocketOption<?> option, Object value) {
        Map<SocketOption<?>, Object> more = new LinkedHashMap<>(given);
        more.put(option, value);
        given = more;
    }

    /** The options that a connection inherits from a listener with these. */
    public Options inherited() {
        Options child = new Options(router);
        child.given = given;
        return child;
    }

    /** Gives a new kernel socket every option that has been set. */
    public void applyTo(Socket kernel) throws IOException {
        for (Map.Entry<SocketOption<?>, Object> entry : given.entrySet()) {
            apply(entry.getKey(), entry.getValue(), kernel);
        }
    }

    /** Gives a link the options that mean something to it. */
    public void applyTo(SocketLink link) {
        link.setSendBuffer(number(StandardSocketOptions.SO_SNDBUF, SocketLink.DEFAULT_SEND_BUFFER));
        if (wantsUrgentData()) {
            router.journal()
                    .warn("port " + link.route().local().getPort()
                            + " asks for urgent data, which Weft does not carry; name it in weft.sockets.exclude");
        }
    }

    /** {@code SO_LINGER} in seconds; negative if it is off. */
    public int linger() {
        return number(StandardSocketOptions.SO_LINGER, -1);
    }

    int receiveBuffer() {
        return number(StandardSocketOptions.SO_RCVBUF, 0);
    }

    boolean sharesPort() {
        return Objects.equals(given.get(StandardSocketOptions.SO_REUSEPORT), true);
    }

    boolean wantsUrgentData() {
        for (Map.Entry<SocketOption<?>, Object> entry : given.entrySet()) {
            if (isUrgentInline(entry.getKey())) {
                return entry.getValue().equals(true);
            }
        }
        return false;
    }

    private int number(SocketOption<Integer> option, int otherwise) {
        return given.get(option) instanceof Integer value ? value : otherwise;
    }

    private Object ask(SocketOption<?> option, @Nullable Object value) throws IOException {
        Question question = new Question(option, value);
        Object answer = ANSWERS.get(question);
        if (answer == null) {
            try (SocketChannel sample = router.platform().channels().openSocketChannel()) {
                if (value != null) {
                    apply(option, value, sample.socket());
                }
                answer = sample.getOption(option);
            }
            if (ANSWERS.size() < MOST_ANSWERS) {
                ANSWERS.put(question, answer);
            }
        }
        return answer;
    }

    @SuppressWarnings("unchecked") // The JDK checks the value against the option's type.
    private static void apply(SocketOption<?> option, Object value, Socket kernel) throws IOException {
        if (isUrgentInline(option) && value instanceof Boolean on) {
            kernel.setOOBInline(on);
        } else {
            kernel.setOption((SocketOption<Object>) option, value);
        }
    }

    private static boolean isUrgentInline(SocketOption<?> option) {
        return option.name().equals(URGENT_INLINE);
    }
}
