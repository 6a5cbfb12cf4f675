package weft.cli.copy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;
import weft.linux.OpenFile;

/** Takes the SHA-256 of files. A size and a time do not tell files apart: reproducible builds give all one time. */
final class FileDigest {
    static final int BYTES = 32;

    private final MemorySegment chunk = Arena.ofAuto().allocate(256 << 10);
    private final ByteBuffer view = chunk.asByteBuffer();
    private final ProgressBar progress;
    /** Loading the security providers is slow, and a first copy needs no digest. */
    private @Nullable MessageDigest digest;

    FileDigest(ProgressBar progress) {
        this.progress = progress;
    }

    byte[] of(OpenFile file) throws IOException {
        if (digest == null) {
            try {
                digest = MessageDigest.getInstance("SHA-256");
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException("every JDK has SHA-256", e);
            }
        }
        for (int count; (count = file.read(chunk, 0, view.capacity())) > 0; ) {
            digest.update(view.clear().limit(count));
            progress.addBytes(count);
        }
        return digest.digest();
    }
}
