package weft.device.tcp;

import static weft.fuzz.Oracles.require;

import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.AllowedUsers;
import weft.device.Host;
import weft.fuzz.FuzzTarget;

/** MPA's greetings, the frames of a connection, and datagrams. */
public final class TcpTargets {
    private TcpTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        Greeting request = Greeting.request(true, new byte[] {1, 2, 3});
        Greeting old = new Greeting(true, 1, 1, 1, new byte[0]);
        return List.of(
                greeting("tcp.mpa-request", true, List.of(request, old)),
                greeting(
                        "tcp.mpa-reply",
                        false,
                        List.of(request.acceptance(false, new byte[1]), request.rejection(new byte[0]))),
                FuzzTarget.decoder("tcp.frames", FrameScript::seeds, FrameScript::play),
                FuzzTarget.decoder("tcp.datagram", DatagramScript::seeds, DatagramScript::play));
    }

    private static FuzzTarget greeting(String name, boolean request, List<Greeting> examples) {
        return FuzzTarget.codec(
                        name, input -> read(input, request), it -> it.encode().array(), examples)
                .refusingWith(ProtocolException.class);
    }

    private static @Nullable Greeting read(byte[] input, boolean request) throws ProtocolException {
        ByteBuffer bytes = ByteBuffer.allocate(Greeting.HEADER + Greeting.MAX_BODY);
        for (byte next : input) {
            if (Greeting.size(bytes.put(next), request) == bytes.position()) {
                Greeting greeting = Greeting.decode(bytes, request);
                require(greeting.readWindow() <= Wire.READ_WINDOW, "a window that can be kept", greeting);
                return greeting;
            }
        }
        return null;
    }

    /** A device on the loopback address whose keys and numbers are the same in every run. */
    static Adapter adapter() {
        Host system = Host.system();
        SplittableRandom random = new SplittableRandom(1);
        Host host = (Host) Proxy.newProxyInstance(
                Host.class.getClassLoader(),
                new Class<?>[] {Host.class},
                (_, method, arguments) ->
                        method.getName().equals("randomLong") ? random.nextLong() : method.invoke(system, arguments));
        return new TcpDevice(host, Duration.ofSeconds(10), false, AllowedUsers.SAME)
                .adapterAt(InetAddress.getLoopbackAddress());
    }
}
