package weft.cli.mpxyd;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import weft.cli.peer.ChildCommand;
import weft.fabric.Address;

/** A daemon for one command and its helpers, on a socket that only this user can reach. */
public final class PrivateDaemon implements AutoCloseable {
    private static final String PROPERTY = "weft.mpxy.socket";

    private @Nullable Path directory;
    private @Nullable ChildCommand process;

    private PrivateDaemon() {}

    /** Starts a daemon if the address's provider is mpxy and the user has named no socket. */
    public static PrivateDaemon startFor(Address address) throws IOException {
        PrivateDaemon own = new PrivateDaemon();
        String variable = System.getenv("WEFT_MPXY_SOCKET");
        boolean named = System.getProperty(PROPERTY) != null || (variable != null && !variable.isBlank());
        if (address.provider().equals("mpxy") && !named) {
            try {
                own.start();
            } catch (IOException e) {
                own.close();
                throw e;
            }
        }
        return own;
    }

    private void start() throws IOException {
        directory = Files.createTempDirectory("weft-");
        System.setProperty(PROPERTY, directory.resolve("socket").toString());
        process = ChildCommand.start("mpxyd", "--child");
        process.awaitListening();
    }

    @Override
    public void close() throws IOException {
        if (process != null) {
            process.close();
        }
        if (directory != null) {
            System.clearProperty(PROPERTY);
            Files.deleteIfExists(directory.resolve("socket"));
            Files.deleteIfExists(directory.resolve("socket.lock"));
            Files.delete(directory);
        }
    }
}
