// Stands in for a store of uploads. Its photos are fractals, which take real work to decode.

export const PHOTO_SIZE = 720;
const DEPTH = 120;

export const PHOTOS = { beetle: [-0.75, 0, 2.6], antenna: [-1.76, 0, 0.07] } as const;
export type PhotoName = keyof typeof PHOTOS;

/** A square of pixels, each from 0 to 1. */
export function decodePhoto(name: PhotoName): (x: number, y: number) => number {
  const [centreX, centreY, span] = PHOTOS[name];
  return (x, y) => {
    const [pointX, pointY] = [
      centreX + (x / PHOTO_SIZE - 0.5) * span,
      centreY + (y / PHOTO_SIZE - 0.5) * span,
    ];
    let [real, imaginary, steps] = [0, 0, 0];
    for (; steps < DEPTH && real * real + imaginary * imaginary < 4; steps++) {
      const next = real * real - imaginary * imaginary + pointX;
      imaginary = 2 * real * imaginary + pointY;
      real = next;
    }
    return steps / DEPTH;
  };
}
