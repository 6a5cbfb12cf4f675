/** The build step that links the runtime image. It is not itself part of the image. */
@NullMarked
package weft.image;

import org.jspecify.annotations.NullMarked;
