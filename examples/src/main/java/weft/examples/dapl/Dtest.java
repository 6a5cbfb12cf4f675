package weft.examples.dapl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;

/**
 * A peer for {@code dtest -b 4096}. Unlike {@code dtest}, it checks the bytes that move.
 *
 * <p>Arguments: {@code listen IP PROVIDER-NAME} or {@code connect IP}.
 */
public final class Dtest {
    private static final int SIDE_CHANNEL_PORT = 15828;
    private static final int GREETING_BYTES = 128;
    private static final int PORT = 45248 + 1000; // DAPL adds 1000 to a connection qualifier.
    private static final int PRIVATE_BYTES = 48;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final EndpointOptions OPTIONS =
            EndpointOptions.of(EndpointKind.MESSAGE).withTimeout(PATIENCE);

    private Dtest() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        boolean server = args.length == 3 && args[0].equals("listen");
        if (!server && (args.length != 2 || !args[0].equals("connect"))) {
            System.err.println("usage: Dtest listen IP PROVIDER-NAME | connect IP");
            System.exit(2);
        }
        Address address = new Address("scm", "verbs", args[1], PORT);
        try (Fabric fabric = Fabric.open(address)) {
            CompletionQueue queue = fabric.createQueue(256);
            Endpoint endpoint = server ? accept(fabric, queue, address, args[2]) : connect(fabric, queue, address);
            new DtestRun(fabric, queue, endpoint, server).run();
        }
        IO.println("PASSED");
    }

    private static Endpoint accept(Fabric fabric, CompletionQueue queue, Address address, String providerName)
            throws IOException {
        InetAddress ip = InetAddress.getByName(address.host());
        // The listener comes first: after a refused attempt, DAPL's second request is malformed.
        try (Listener listener = fabric.connections().listen(address, OPTIONS);
                ServerSocket side = new ServerSocket(SIDE_CHANNEL_PORT, 1, ip)) {
            side.setSoTimeout((int) PATIENCE.toMillis());
            IO.println("listening on " + listener.address());
            try (Socket client = side.accept()) {
                int number = ByteBuffer.wrap(ip.getAddress())
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getInt();
                String greeting = "0000:00000000:00000000:%08x:%s".formatted(number, providerName);
                client.getOutputStream().write(Arrays.copyOf(greeting.getBytes(US_ASCII), GREETING_BYTES));
            }
            ConnectionRequest request = listener.await(PATIENCE);
            if (request == null || !Arrays.equals(request.privateData(), countingFrom(1))) {
                throw new ProtocolException("no request came with dtest's private data");
            }
            Endpoint endpoint = request.accept(queue, countingFrom(2));
            endpoint.awaitConnected();
            return endpoint;
        }
    }

    private static Endpoint connect(Fabric fabric, CompletionQueue queue, Address address)
            throws IOException, InterruptedException {
        try (Socket side = new Socket(address.host(), SIDE_CHANNEL_PORT)) {
            side.setSoTimeout((int) PATIENCE.toMillis());
            side.getInputStream().readNBytes(GREETING_BYTES);
        }
        Instant deadline = Instant.now().plus(PATIENCE);
        while (true) {
            Endpoint endpoint = fabric.connections().connect(address, queue, OPTIONS.withPrivateData(countingFrom(1)));
            try {
                endpoint.awaitConnected();
            } catch (FabricException e) {
                endpoint.close();
                // dtest starts to listen only after its greeting.
                if (e.reason() != Reason.NO_LISTENER || Instant.now().isAfter(deadline)) {
                    throw e;
                }
                Thread.sleep(100);
                continue;
            }
            if (!Arrays.equals(endpoint.peerPrivateData(), countingFrom(2))) {
                throw new ProtocolException("the reply lacks dtest's private data");
            }
            return endpoint;
        }
    }

    private static byte[] countingFrom(int first) {
        byte[] bytes = new byte[PRIVATE_BYTES];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (first + i);
        }
        return bytes;
    }
}
