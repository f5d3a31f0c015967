const FREE_FROM = 100;

export const shippingFor = (goods) => (goods < FREE_FROM ? 5 : 0);
