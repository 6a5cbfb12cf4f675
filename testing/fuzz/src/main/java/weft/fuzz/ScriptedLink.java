package weft.fuzz;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.Endpoint;

/** A command's link, which hears given bytes and then the end, and keeps what is said. */
public final class ScriptedLink implements InvocationHandler {
    private static final Address PEER = new Address("rsocket", "sim", "10.0.0.2", 1);

    private final ByteBuffer heard;
    private final ByteArrayOutputStream said = new ByteArrayOutputStream();

    /** Its peer says this. */
    public ScriptedLink(byte[] heard) {
        this.heard = ByteBuffer.wrap(heard);
    }

    /** Begins a command's dialogue. */
    public interface Opener {
        Dialogue open(CommandLink link) throws IOException;
    }

    /** What a command says before it has heard anything. */
    public static byte[] greetingOf(Opener opener) {
        ScriptedLink silent = new ScriptedLink(new byte[0]);
        try {
            opener.open(silent.link());
        } catch (IOException _) {
            // It has spoken by now.
        }
        return silent.said();
    }

    /** The link. */
    public CommandLink link() {
        return new CommandLink((Endpoint) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Endpoint.class, ByteStream.class}, this));
    }

    /** All that was written to it. */
    public byte[] said() {
        return said.toByteArray();
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, Object[] arguments) {
        return switch (method.getName()) {
            case "stream" -> self;
            case "localAddress", "remoteAddress" -> PEER;
            case "readiness" -> heard.hasRemaining() ? ByteStream.READABLE : 0;
            case "readWithin" -> read(buffer(arguments));
            case "write" -> {
                said.writeBytes(buffer(arguments).toArray(JAVA_BYTE));
                yield arguments[2];
            }
            case "closeAndWait", "abort" -> null;
            default -> throw new AssertionError("the script has no part for " + method);
        };
    }

    private static MemorySegment buffer(Object[] arguments) {
        return ((MemorySegment) arguments[0]).asSlice((long) arguments[1], (int) arguments[2]);
    }

    private int read(MemorySegment target) {
        byte[] bytes = new byte[(int) Math.min(target.byteSize(), heard.remaining())];
        heard.get(bytes);
        target.copyFrom(MemorySegment.ofArray(bytes));
        return bytes.length == 0 ? ByteStream.END : bytes.length;
    }
}
